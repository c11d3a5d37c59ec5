/// A model's values on its training rows, in float64, and its coefficients as far as they belong to
/// those rows. Every rank makes the same calls.
#pragma once

#include "compute/meter.h"
#include "gram/gram.h"
#include "model/predictor.h"
#include "solvers/bounds.h"
#include "training/solver_rows.h"

namespace mercer {

class Evaluation {
 public:
  /// Float64 errors are some 10⁻¹⁵ of the terms summed, and the model of them errs on the high
  /// side.
  static constexpr double deviations = 2;

  /// It borrows the model and what the rows do, and computes no entry yet.
  Evaluation(const ModelParts& model, const SolverRows& rows);

  /// Whether the coefficients came from a dual solver on these rows.
  [[nodiscard]] bool is_dual_point() const { return is_dual_point_; }
  /// What `run` costs on all the ranks, or for a partition about that.
  [[nodiscard]] Index cost() const;
  /// `most_bytes` is as for a Predictor. Throws Interrupted.
  void run(Meter& meter, std::optional<Index> most_bytes = {});
  /// The same through the examples' operator, so that a memo keeps the entries for what comes next.
  /// Every support vector must be one of them.
  void run(Gram& gram);
  [[nodiscard]] bool has_examples_as_support() const { return is_placed_; }
  [[nodiscard]] bool used_memo() const { return used_memo_; }
  [[nodiscard]] const ModelParts& model() const { return model_; }

  /// An output's share of the tables.
  struct Point {
    RowVector<double> coefficients;  ///< Those that belong to its rows.
    RowVector<double> values;
    RowVector<double> variances;
    double intercept;

    [[nodiscard]] Iterate iterate() const;
  };
  [[nodiscard]] Point point(const Output& output, Index index) const;
  /// Each output's. The lower bound is the model's own if it is a dual point, and else the loss's
  /// floor. Outside the kernel's space the objective is only the loss. A nu form's take one rank.
  [[nodiscard]] std::vector<Bounds> bounds() const;

  /// Of each example (clearances.h).
  [[nodiscard]] std::vector<double> clearances() const;

  /// What a row has for one of the outputs that it serves.
  struct Cell {
    double coefficient;
    double value;
    double variance;
  };
  /// The leader gets those of all the shards, and the others nothing.
  [[nodiscard]] std::vector<Cell> gather() const { return rows_.comm().gather<Cell>(cells_); }
  /// The leader's evaluation of all the rows, from those. Its examples must each be one row.
  [[nodiscard]] Evaluation on(const Examples& examples, std::span<const Cell> gathered) const;

 private:
  Evaluation(const Evaluation& other, const SolverRows& rows);
  [[nodiscard]] bool place_coefficients();
  [[nodiscard]] bool needs_norm() const { return !is_dual_point_ && model_.is_in_kernel_space(); }
  /// Where an output's k-th row has its cell.
  [[nodiscard]] Index place(const Output& output, Index index, Index k) const;
  void find_norms(const Predictor& predictor, Meter& meter);

  const ModelParts& model_;
  SolverRows rows_;
  const Rows& data_ = rows_.data();
  Index height_ = data_.outputs_per_row();
  RowVector<Cell> cells_;  ///< For each row in turn.
  bool is_placed_ = false;
  bool is_dual_point_ = false;
  bool used_memo_ = false;
  std::vector<SquaredNorm> norms_;  ///< Of each output, unless it is a dual point.
};

}  // namespace mercer

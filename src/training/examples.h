/// Some rows of a training set, arranged for the solvers: grouped by class, with repeats merged.
#pragma once

#include <mercer/model.h>

#include <functional>
#include <optional>
#include <vector>

#include "solvers/subproblem.h"
#include "training/training_set.h"

namespace mercer {

/// Some of the weighted rows, rising.
struct Sample {
  std::vector<Index> rows;
  std::vector<double> weights{};  ///< One for each, or empty for their own.
  bool merges = true;             ///< If not, repeats stay apart, and the rows may be in any order.
};

/// One output's share of the examples.
struct Output {
  Subproblem problem;
  RowVector<Index> examples;
  std::vector<Index> coefficient_rows;  ///< Where each one's coefficient goes in the model.

  /// Where the k-th of them is in a table of that many examples.
  [[nodiscard]] Index place(Index k, Index width) const {
    return coefficient_rows[k] * width + examples[k];
  }
  [[nodiscard]] std::vector<double> read(std::span<const double> table, Index width) const;

  /// Puts the examples in the order of their keys.
  void sort_by(const std::function<Index(Index)>& key);
};

/// Rows with the same features and targets are one example, with the sum of their weights. That
/// changes no objective. It saves their entries, takes the flat directions out of the dual, and
/// keeps their identical rounding errors from adding up.
class Examples {
 public:
  Examples(const TrainingSet& set, const Sample& sample);

  [[nodiscard]] const TrainingSet& set() const { return set_; }
  [[nodiscard]] Index size() const { return std::ssize(first_rows_); }
  /// One training row for each example.
  [[nodiscard]] const std::vector<Index>& rows() const { return first_rows_; }
  [[nodiscard]] double weight(Index example) const { return weights_[example]; }
  /// Whether these are all the weighted rows.
  [[nodiscard]] bool is_whole() const { return members_.size() == set_.weighted_rows().size(); }
  /// Where each class's examples start, and where the last's end.
  [[nodiscard]] Indices class_starts() const { return class_starts_; }
  [[nodiscard]] Index row_count() const { return std::ssize(members_); }
  /// The example of each of those rows, or −1.
  [[nodiscard]] std::vector<Index> find(Indices rows) const;
  [[nodiscard]] Output output(Index index) const;
  /// A part of the rows may lack a class of a pair, which an intercept then fits by itself. For
  /// such a pair this is the target of the class that it has, or 0.
  [[nodiscard]] std::optional<double> lone_target(Index index) const;

  // A table has outputs_per_row rows, with a column for each example.

  /// The table of an expansion's coefficients, or zeros if it is not laid out by class.
  [[nodiscard]] std::vector<double> table_of(const Expansion& expansion) const;
  /// The model with that table of coefficients.
  [[nodiscard]] ModelParts model(std::span<const double> coefficients,
                                 std::vector<double> intercepts) const;

 private:
  void share_out(Index example, Index output_row, double coefficient,
                 std::span<double> shares) const;

  const TrainingSet& set_;
  std::vector<Index> first_rows_;
  std::vector<double> weights_;
  std::vector<Index> class_starts_;
  std::vector<Index> members_;  ///< The rows of each example in turn.
  std::vector<double> member_weights_;
  std::vector<Index> member_starts_;
};

}  // namespace mercer

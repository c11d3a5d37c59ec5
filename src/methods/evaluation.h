/// A model's values on a training set, in float64, and its coefficients as far as they belong to
/// that set's rows.
#pragma once

#include "compute/meter.h"
#include "model/predictor.h"
#include "solvers/bounds.h"
#include "training/examples.h"

namespace mercer {

/// For each of some rows, the outputs that it serves, laid out as coefficients are.
struct OutputTable {
  std::vector<double> values;
  std::vector<double> variances;
};

/// Whether the coefficients are a dual point, if the support vectors are all training rows.
[[nodiscard]] bool may_be_dual_point(const ModelParts& model);
/// What the model's values on that many rows cost, or for a partition about that.
[[nodiscard]] Index cost_of_values(const ModelParts& model, Index rows);
/// The terms of each output's ‖f‖² = Σ a_j f(z_j), for the support vectors z_j from `first` on,
/// which are those rows of x.
[[nodiscard]] std::vector<SquaredNorm> norm_terms(const ModelParts& model,
                                                  const Predictor& predictor, const MatrixView& x,
                                                  Indices rows, Index first, Meter& meter);

class Evaluation {
 public:
  /// Float64 errors are some 10⁻¹⁵ of the terms summed, and the model of them errs on the high
  /// side.
  static constexpr double deviations = 2;

  /// It borrows both, and computes no entry yet.
  Evaluation(const ModelParts& model, const Examples& examples);

  /// Whether the coefficients came from a dual solver on these rows.
  [[nodiscard]] bool is_dual_point() const { return is_dual_point_; }
  /// What `run` costs.
  [[nodiscard]] Index cost() const;
  /// Throws Interrupted.
  void run(Meter& meter);

  /// Each output's. The lower bound is the model's own if it is a dual point, and else the loss's
  /// floor. Outside the kernel's space the objective is only the loss.
  [[nodiscard]] std::vector<Bounds>& bounds() { return bounds_; }
  /// The model's values on the output's examples, with those of its coefficients that are theirs.
  [[nodiscard]] Iterate iterate(const Output& output, Index index) const;

 private:
  bool place_coefficients();

  const ModelParts& model_;
  const Examples& examples_;
  const TrainingSet& set_;
  std::vector<double> coefficients_;
  bool is_dual_point_ = false;
  OutputTable at_rows_;
  std::vector<Bounds> bounds_;
};

}  // namespace mercer

/// Ridge regression of many targets at any alpha, from one eigendecomposition.
///
/// With W^½·K·W^½ = U·Λ·Uᵀ and V = W^½·U, the inverse of A = K + alpha·W⁻¹ is V·D·Vᵀ, where
/// D = (Λ + alpha)⁻¹. So with Z = Y·V and o = 1ᵀ·V, an intercept is b = Z·D·oᵀ/(o·D·oᵀ), and the
/// coefficients are (Z − b·o)·D·Vᵀ. Each further alpha costs one matrix product.
#pragma once

#include "compute/dense_matrix.h"
#include "gram/gram.h"

namespace mercer::tuning {

/// Matrices have a row for each target. Everything throws Interrupted.
class RidgePath {
 public:
  /// The square is K, of which the lower triangle is read.
  RidgePath(DenseMatrix square, std::vector<double> weights, DenseMatrix targets,
            bool has_intercept, Meter& meter);
  [[nodiscard]] static Index bytes(Index rows, Index targets);

  /// False where rounding, or an indefinite kernel, outweighs that alpha.
  [[nodiscard]] bool can_solve(double alpha) const;
  /// Each row's target less its prediction from the others.
  [[nodiscard]] DenseMatrix left_out_errors(double alpha) const;
  /// `entries` has a row for each new row. What `predictions` takes.
  [[nodiscard]] DenseMatrix turned(const DenseMatrix& entries) const;
  [[nodiscard]] DenseMatrix predictions(const DenseMatrix& turned_entries, double alpha) const;
  /// Scoring::marginal_likelihood.
  [[nodiscard]] std::vector<double> likelihoods(double alpha) const;

 private:
  struct Solution {
    std::vector<double> inverse;  ///< D
    std::vector<double> level;    ///< o·D
    double total = 1;             ///< o·D·oᵀ
    DenseMatrix turned;           ///< (Z − b·o)·D
    std::vector<double> intercepts;
  };
  [[nodiscard]] Solution solve(double alpha) const;

  std::vector<double> weights_;
  bool has_intercept_;
  std::function<void()> check_;
  std::vector<double> values_;
  DenseMatrix vectors_;        ///< Vᵀ
  std::vector<double> means_;  ///< Taken from the targets, if there is an intercept.
  DenseMatrix targets_;        ///< Z
  std::vector<double> ones_;   ///< o, or zeros.
};

}  // namespace mercer::tuning

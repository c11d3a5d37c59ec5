/// A Gaussian process with an amplitude of 1, conditioned on some rows. Its covariance is
///
///     k(x, z) − v(x)·v(z) + t(x)·t(z),   with v(x) = L⁻¹·k(points, x).
///
/// On the points themselves, L·Lᵀ = K + alpha·W⁻¹. An intercept with a flat prior has t = (1 −
/// u·v)/‖u‖, where u = L⁻¹·1. Through landmarks, L·Lᵀ = K, so v is a row's features, and t =
/// R⁻¹·(v, 1), where R·Rᵀ is the precision of their weights and the intercept. A linear kernel
/// whose columns would be lost in K has only t = √alpha·R⁻ᵀ·z (solvers/column_factor.h).
#pragma once

#include <optional>

#include "compute/dense.h"
#include "compute/dense_matrix.h"
#include "solvers/column_factor.h"
#include "training/training_set.h"

namespace mercer {

/// Throws std::invalid_argument unless the problem has such a process.
void check_process(const Problem& problem);

/// Everything throws Interrupted or MemoryLimitError.
class Process {
 public:
  struct Means {
    Index memory_bytes;
    Meter& meter;
    KernelMemo* memo = nullptr;
  };
  /// On those rows, for the problem's first alpha. With `merges`, equal rows become one point.
  Process(const MatrixView& x, std::span<const double> weights, const Problem& problem, bool merges,
          const Means& means);
  /// Through the support vectors of a model of the set, for that alpha.
  Process(const TrainingSet& set, const Expansion& model, double alpha, const Means& means);

  /// The variances at those rows, or their covariance matrix. `visit` gets each one's place among
  /// them and its entries with the points.
  using Visitor = std::function<void(Index, std::span<const double>)>;
  [[nodiscard]] std::vector<double> spread(const Kernel& kernel, const MatrixView& x, Indices rows,
                                           bool covariances, const Means& means,
                                           const Visitor& visit = {}) const;

  [[nodiscard]] const Matrix& points() const { return points_; }
  /// The square of the likeliest amplitude, for a target with these coefficients on the points.
  [[nodiscard]] double squared_amplitude(std::span<const double> coefficients, Index target) const;

 private:
  void factor(const Kernel& kernel, const MatrixView& x, std::vector<Index> rows,
              std::vector<double> noise, const Means& means);
  [[nodiscard]] DenseMatrix features(const Kernel& kernel, const MatrixView& x, Indices rows,
                                     Meter& meter, const Visitor& visit) const;
  [[nodiscard]] DenseMatrix doubts(const DenseMatrix& features, const MatrixView& x, Indices rows,
                                   Meter& meter) const;

  bool has_intercept_;
  double alpha_ = 0;
  Matrix points_;
  Cholesky lower_{0};
  std::vector<double> ones_;  ///< u
  std::optional<Cholesky> precision_;
  std::optional<ColumnFactor> columns_;
  double rows_ = 0;
  std::vector<double> misfits_;  ///< Through landmarks, each target's Σ w·r²/alpha.
};

}  // namespace mercer

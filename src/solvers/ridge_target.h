/// The conjugate-gradient recurrence for one target of ridge.h. Its caller supplies the products
/// with K, so that several targets can share them.
#pragma once

#include <functional>
#include <limits>
#include <span>
#include <vector>

#include "solvers/subproblem.h"

namespace mercer {

/// Replaces its argument by M⁻¹ times it, for some M ≈ K + R.
using Inverse = std::function<void(double*)>;

class RidgeTarget {
 public:
  /// `best` is the starting point, and receives each iterate that is better: converged, or
  /// else of a lower objective. An indefinite kernel has no objective, and goes by the residual.
  /// For a lower bound, better means a higher dual.
  RidgeTarget(const Subproblem& problem, std::span<const double> ridges, double tolerance,
              const SolverSettings& settings, Iterate& best);

  /// The residual's norm and that of its rounding error, relative to the targets'.
  [[nodiscard]] double residual() const { return residual_norm_; }
  [[nodiscard]] double noise() const { return noise_; }
  [[nodiscard]] bool is_converged() const { return best_residual_ <= tolerance_; }
  [[nodiscard]] double best_residual() const { return best_residual_; }
  [[nodiscard]] const std::vector<double>& coefficients() const { return current_.coefficients; }

  [[nodiscard]] const std::vector<double>& residuals() const { return residual_; }

  [[nodiscard]] bool has_model() const;

  /// Forgets the search directions, and goes back to 0.
  void restart();

  /// The next search direction. `balance` is M⁻¹·1, which keeps Σ a = 0 if there is an intercept.
  const std::vector<double>& direction(const Inverse& inverse, std::span<const double> balance,
                                       bool conjugate);
  /// Moves along it, given K times it: to the minimum if `conjugate`, otherwise by all of it.
  void step(const double* product, const double* variances, bool conjugate);
  /// Replaces the values, which have drifted, by K times the coefficients. If it `restarts`, it
  /// forgets the search directions.
  void replace_values(const double* product, const double* variances, bool restarts);

 private:
  void measure();
  [[nodiscard]] double objective() const;
  [[nodiscard]] double dual() const;

  const Subproblem& problem_;
  std::span<const double> ridges_;
  double tolerance_;
  const SolverSettings& settings_;
  Iterate& best_;
  Iterate current_;
  std::vector<double> residual_;
  std::vector<double> direction_;
  double scale_ = 0;
  double residual_norm_ = 0;
  double noise_ = 0;
  double best_residual_ = std::numeric_limits<double>::infinity();
  double best_merit_ = std::numeric_limits<double>::infinity();
  double alignment_ = 0;  ///< rᵀM⁻¹r at the last direction, or 0 after a restart.
};

}  // namespace mercer

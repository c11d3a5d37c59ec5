#include "solvers/ridge_target.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "compute/dense.h"
#include "kernels/rounding.h"
#include "solvers/bounds.h"

namespace mercer {

RidgeTarget::RidgeTarget(const Subproblem& problem, std::span<const double> ridges,
                         double tolerance, const SolverSettings& settings, Iterate& best)
    : problem_(problem),
      ridges_(ridges),
      tolerance_(tolerance),
      settings_(settings),
      best_(best),
      current_(best),
      residual_(problem.size()),
      direction_(problem.size()) {
  const double mean = problem.has_intercept ? problem.best_intercept(residual_) : 0;
  for (Index i = 0; i < problem.size(); ++i) {
    scale_ += problem.weights[i] * (problem.targets[i] - mean) * (problem.targets[i] - mean);
  }
  if (scale_ == 0) scale_ = 1;
  measure();
}

void RidgeTarget::restart() {
  current_ = Iterate(problem_.size());
  alignment_ = 0;
  measure();
}

void RidgeTarget::measure() {
  const Index n = problem_.size();
  for (Index i = 0; i < n; ++i) {
    residual_[i] = current_.values[i] + ridges_[i] * current_.coefficients[i];
  }
  current_.intercept = problem_.has_intercept ? problem_.best_intercept(residual_) : 0;
  double squares = 0;
  for (Index i = 0; i < n; ++i) {
    residual_[i] = problem_.targets[i] - current_.intercept - residual_[i];
    squares += problem_.weights[i] * residual_[i] * residual_[i];
  }
  residual_norm_ = std::sqrt(squares / scale_);
  noise_ = std::sqrt(dot(problem_.weights.data(), current_.variances.data(), n) / scale_);
  if (is_converged()) return;
  const double residual = residual_norm_ + noise_;
  best_residual_ = std::min(best_residual_, residual);
  const double merit = settings_.for_lower_bound   ? -dual()
                       : settings_.is_semidefinite ? objective()
                                                   : residual;
  if (is_converged() || merit < best_merit_) {
    best_merit_ = merit;
    current_.iterations = best_.iterations;
    best_ = current_;
  }
}

/// With rounding counted against it.
double RidgeTarget::objective() const {
  double loss = 0;
  double norm = 0;
  double norm_variance = 0;
  for (Index i = 0; i < problem_.size(); ++i) {
    const double a = current_.coefficients[i];
    const double error = problem_.targets[i] - current_.values[i] - current_.intercept;
    loss += problem_.weights[i] * (error * error + current_.variances[i]);
    norm += a * current_.values[i];
    norm_variance += a * a * current_.variances[i];
  }
  return loss + (std::max(norm, 0.0) + std::sqrt(norm_variance)) / (2 * problem_.c);
}

double RidgeTarget::dual() const {
  return dual_bound(problem_, current_.coefficients,
                    squared_norm(current_, error_deviations).most(), current_.intercept)
      .value;
}

bool RidgeTarget::has_model() const {
  return std::ranges::any_of(best_.coefficients, std::identity());
}

const std::vector<double>& RidgeTarget::direction(const Inverse& inverse,
                                                  std::span<const double> balance, bool conjugate) {
  const Index n = problem_.size();
  std::vector<double> search = residual_;
  inverse(search.data());
  if (problem_.has_intercept) {
    const double excess =
        std::reduce(search.begin(), search.end()) / std::reduce(balance.begin(), balance.end());
    add_scaled(search.data(), -excess, balance.data(), n);
  }
  const double alignment = dot(residual_.data(), search.data(), n);
  if (conjugate && alignment_ != 0) {
    add_scaled(search.data(), alignment / alignment_, direction_.data(), n);
  }
  alignment_ = alignment;
  direction_ = std::move(search);
  return direction_;
}

void RidgeTarget::step(const double* product, const double* variances, bool conjugate) {
  const Index n = problem_.size();
  double curvature = dot(direction_.data(), product, n);
  for (Index i = 0; i < n; ++i) curvature += ridges_[i] * direction_[i] * direction_[i];
  const double length = conjugate ? alignment_ / curvature : 1;
  add_scaled(current_.coefficients.data(), length, direction_.data(), n);
  add_scaled(current_.values.data(), length, product, n);
  add_scaled(current_.variances.data(), length * length, variances, n);
  ++best_.iterations;
  measure();
}

void RidgeTarget::replace_values(const double* product, const double* variances, bool restarts) {
  std::copy_n(product, problem_.size(), current_.values.begin());
  std::copy_n(variances, problem_.size(), current_.variances.begin());
  if (restarts) alignment_ = 0;
  measure();
}

}  // namespace mercer

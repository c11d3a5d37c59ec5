#include "solvers/column_ridge.h"

#include <algorithm>
#include <cmath>

#include "compute/vectors.h"
#include "kernels/rounding.h"

namespace mercer {
namespace {

struct Descent {
  std::vector<double> direction;  ///< −g
  double loss = 0;
  double penalty = 0;
};

/// At the point whose product with a row's z is its prediction.
Descent descent_at(std::span<const double> point, const ColumnFactor& factor, const MatrixView& x,
                   Indices rows, const Subproblem& problem, Meter& meter) {
  meter.charge(2 * problem.size());
  const Index order = factor.order();
  Descent descent{std::vector<double>(order)};
  std::vector<double> z(order);
  for (Index i = 0; i < problem.size(); ++i) {
    factor.write_row(x, rows[i], z.data());
    const double residual = problem.targets[i] - dot(z.data(), point.data(), order);
    add_scaled(descent.direction.data(), problem.weights[i] * residual, z.data(), order);
    descent.loss += problem.weights[i] * residual * residual;
  }
  const double alpha = 1 / (2 * problem.c);
  add_scaled(&descent.direction[1], -alpha, &point[1], order - 1);
  descent.penalty = alpha * dot(&point[1], &point[1], order - 1);
  return descent;
}

/// The weighted norm of the predictions' rounding. The model's rows are not shifted.
double rounding_at(std::span<const double> point, const ColumnFactor& factor,
                   const Subproblem& problem) {
  const double of_ones = std::sqrt(problem.total_weight());
  double size = std::abs(point[0]) * of_ones;
  for (Index k = 1; k < factor.order(); ++k) {
    size += std::abs(point[k]) * (factor.norm(k) + std::abs(factor.shifts()[k - 1]) * of_ones);
  }
  return 2 * epsilon(Precision::float64) * size;
}

double spread_of_targets(const Subproblem& problem) {
  const RowVector<double> zeros = problem.zeros();
  const double squares =
      problem.total_loss(zeros, problem.has_intercept ? problem.best_intercept(zeros) : 0);
  return squares > 0 ? std::sqrt(squares) : 1;
}

}  // namespace

ColumnWeights solve_column_ridge(const ColumnFactor& factor, double relative_error,
                                 const MatrixView& x, Indices rows, const Subproblem& problem,
                                 double tolerance, Meter& meter) {
  constexpr Index most_steps = 8;
  const Index order = factor.order();
  const double goal = tolerance * spread_of_targets(problem);
  std::vector<double> point(order);
  ColumnWeights result;
  for (;; ++result.iterations) {
    auto [step, loss, penalty] = descent_at(point, factor, x, rows, problem, meter);
    factor.solve_lower(step.data());
    const double objective = loss + penalty;
    const double rounding = rounding_at(point, factor, problem);
    const double seen = std::sqrt(dot(step.data(), step.data(), order));
    const double unseen = relative_error * std::sqrt(objective) + rounding;
    const double distance = (seen + unseen) / (1 - relative_error);
    result.bounds = {.objective = objective,
                     .loss = loss,
                     .lower = std::max(0.0, objective - distance * distance),
                     .allowance = rounding * (2 * std::sqrt(loss) + rounding) +
                                  std::sqrt(static_cast<double>(problem.size() + order)) * 2 *
                                      epsilon(Precision::float64) * objective};
    if (distance <= goal) result.stop = StopReason::converged;
    if (distance <= goal || result.iterations == most_steps) break;
    factor.solve_upper(step.data());
    add_scaled(point.data(), 1, step.data(), order);
  }
  result.weights.assign(point.begin() + 1, point.end());
  result.intercept = point[0] - dot(result.weights.data(), factor.shifts().data(), order - 1);
  return result;
}

}  // namespace mercer

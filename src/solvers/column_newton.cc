#include "solvers/column_newton.h"

#include <algorithm>
#include <cmath>

#include "compute/vectors.h"
#include "kernels/rounding.h"
#include "solvers/column_factor.h"
#include "solvers/newton.h"

namespace mercer {
namespace {

/// The share of its terms' sizes by which a sum of that many may be off.
double rounding_share(Index terms) {
  return 2 * epsilon(Precision::float64) * std::sqrt(static_cast<double>(terms) + 4);
}

/// Both sides afresh, since Newton's method only updates Φ·w and Φᵀ·v. `uncertainty` is how far
/// taking the shifts into the intercept may move a value.
Bounds bounds_on_columns(const Design& design, Indices rows, const Subproblem& problem,
                         const LinearIterate& at, double uncertainty, Meter& meter) {
  const Index width = design.rank();
  std::vector<double> pull(width);
  std::vector<double> pull_sizes(width);
  Bounds bounds;
  const auto take = [&](Index i, const double* z) {
    double size = std::abs(at.intercept);
    for (Index k = 0; k < width; ++k) {
      pull[k] += at.duals[i] * z[k];
      pull_sizes[k] += std::abs(at.duals[i] * z[k]);
      size += std::abs(at.weights[k] * z[k]);
    }
    const double value = dot(z, at.weights.data(), width) + at.intercept;
    const double error = rounding_share(width) * size + uncertainty;
    const auto loss = [&](double shift) {
      return problem.weights[i] * problem.loss(value + shift, problem.targets[i]);
    };
    bounds.loss += loss(0);
    bounds.allowance += std::max(loss(-error), loss(error)) - loss(0);
  };
  const auto take_chunk = [&](std::span<const double* const> features, Index first) {
    for (const double* row : features) take(first++, row);
  };
  design.read(rows, take_chunk, meter);

  const double share = rounding_share(problem.size() + width);
  double norm = 0;
  for (Index k = 0; k < width; ++k) norm += std::pow(std::abs(pull[k]) + share * pull_sizes[k], 2);
  bounds.objective =
      bounds.loss + dot(at.weights.data(), at.weights.data(), width) / (2 * problem.c);
  bounds.allowance += share * bounds.objective;
  bounds.lower = dual_bound(problem, at.duals, norm, at.intercept).value;
  return bounds;
}

}  // namespace

Index column_newton_bytes(Index rows, Index columns) {
  return Hessian::bytes(columns) + Design::working_bytes(columns, false) +
         8 * primal_words_per_row * rows;
}

ColumnWeights solve_column_newton(const MatrixView& x, Indices rows, const Subproblem& problem,
                                  std::optional<double> tolerance, Meter& meter) {
  const Index width = x.columns();
  const std::vector<double> shifts = problem.has_intercept && !rows.empty()
                                         ? column_means(x, rows, problem.weights)
                                         : std::vector<double>(width);
  const auto centre = [&](Indices own, RowPointers<double> out, Meter& used) {
    used.charge(std::ssize(own));
    for (Index i = 0; i < std::ssize(own); ++i) {
      std::ranges::transform(shifts, out[i], std::negate());
      for_each_nonzero(x, rows[own[i]], [&](Index k, double value) { out[i][k] += value; });
    }
  };
  const Design design(centre, width, nullptr);
  const std::vector<Index> all = all_indices(problem.size());
  Hessian hessian(design, problem.has_intercept, 1);
  const LinearIterate at =
      solve_primal(design, all, problem, {.tolerance = tolerance}, hessian, meter);

  double size = 0;
  for (Index k = 0; k < width; ++k) size += std::abs(at.weights[k] * shifts[k]);
  return {
      .weights = at.weights,
      .intercept = at.intercept - dot(at.weights.data(), shifts.data(), width),
      .bounds = bounds_on_columns(design, all, problem, at, rounding_share(width) * size, meter),
      .iterations = at.iterations,
      .stop = at.stop};
}

}  // namespace mercer

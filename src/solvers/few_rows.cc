#include "solvers/few_rows.h"

#include <algorithm>
#include <cmath>

#include "compute/scans.h"
#include "solvers/bounds.h"
#include "solvers/smo.h"

namespace mercer {

std::optional<LinearIterate> solve_few_rows(const Design& design, Indices rows,
                                            const Subproblem& problem, double goal, Meter& meter) {
  constexpr Index most_rows = 160;
  const Index n = problem.size();
  const Index rank = design.rank();
  if (n < 2 || n > std::min(most_rows, 4 * rank) || !design.is_stored() ||
      !problem.comm.is_alone() || !problem.is_piecewise_linear() || std::isinf(problem.c) ||
      std::isfinite(problem.radius) || meter.interruption()) {
    return std::nullopt;
  }
  std::vector<const double*> features;
  design.read(
      rows, [&](auto chunk, Index) { features.assign(chunk.begin(), chunk.end()); }, meter);
  const Index stride = round_up(n + 1, scan_padding);
  Buffer<double> matrix((n + 1) * stride);
  std::fill_n(matrix.data(), (n + 1) * stride, 0.0);
  std::vector<const double*> kernel_rows;
  for (Index i = 0; i <= n; ++i) kernel_rows.push_back(&matrix[i * stride]);
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j <= i; ++j)
      matrix[i * stride + j] = matrix[j * stride + i] = dot(features[i], features[j], rank);
  }

  Iterate dual(n);
  const Box box(problem, dual);
  const std::vector<Index> all = all_indices(n);
  LinearIterate at(problem, rank);
  for (int round = 0;; ++round) {
    const double violation = goal * problem.spread() / 10 / std::pow(100, round);
    if (!(violation > 1e-12 * problem.spread())) return std::nullopt;
    if (!(box.extremes(all).violation() > violation)) continue;
    const SmoResult result =
        run_smo<double>(box, all, {kernel_rows, stride}, {violation, 100 * n}, meter);
    dual.coefficients = result.coefficients;
    at.iterations += result.steps;
    std::ranges::fill(at.weights, 0.0);
    for (Index i = 0; i < n; ++i) {
      add_scaled(at.weights.data(), dual.coefficients[i], features[i], rank);
      at.duals[i] = dual.coefficients[i] / problem.c;
    }
    for (Index i = 0; i < n; ++i)
      at.values[i] = dual.values[i] = dot(features[i], at.weights.data(), rank);
    std::ranges::transform(at.weights, at.pull.begin(),
                           [&](double weight) { return weight / problem.c; });
    if (problem.has_intercept) at.intercept = problem.best_intercept(at.values);
    const Bounds bounds = bounds_in_span(problem, at);
    if (bounds.gap() <= goal * bounds.objective) return at;
  }
}

}  // namespace mercer

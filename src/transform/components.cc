#include "transform/components.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "compute/dense.h"

namespace mercer {

Index ComponentRule::count_positive(const Eigenpairs& pairs, Report& report) const {
  if (pairs.values.empty()) return 0;
  const auto wanted =
      std::span(pairs.values)
          .first(std::min(count.value_or(std::ssize(pairs.values)), std::ssize(pairs.values)));
  const double largest = wanted.front();
  if (wanted.back() < -std::max(1e-5 * largest, 100 * pairs.rounding)) {
    report.warnings.push_back(fmt::format(
        "The kernel is not positive semi-definite: its centred matrix has an eigenvalue of {:.3g}, "
        "and its largest is {:.3g}. Negative eigenvalues count as 0.",
        wanted.back(), largest));
  } else if (pairs.rounding > 1e-4 * std::abs(largest) && report.rows_used > 1) {
    if (report.stop_reason == StopReason::converged) report.stop_reason = StopReason::precision;
    report.warnings.emplace_back(
        "The kernel's values are nearly all equal, so centring leaves few digits or none. Centre "
        "the features, or raise gamma.");
  }
  const double zero = zero_level(pairs, zero_share);
  return std::ranges::count_if(wanted, [&](double value) { return value > zero; });
}

Components components_from(const Eigenpairs& pairs, std::vector<Index> rows,
                           const ComponentRule& rule) {
  Report report{.stop_reason = pairs.stop, .rows_used = std::ssize(rows)};
  if (pairs.iterations > 0) report.iterations = {pairs.iterations};
  const Index count = rule.count_positive(pairs, report);
  Components result{.values = {pairs.values.begin(), pairs.values.begin() + count},
                    .rows = rows,
                    .vectors = DenseMatrix(pairs.vectors.all().with_rows(0, count)),
                    .coefficients = DenseMatrix(count, pairs.vectors.columns()),
                    .report = std::move(report)};
  result.support = std::move(rows);
  // As u sums to 0, the centred kernel gives u·k(X, x) less the mean of K·u.
  for (Index j = 0; j < count; ++j) {
    const double factor = 1 / std::sqrt(pairs.values[j]);
    add_scaled(result.coefficients[j], factor, pairs.vectors[j], pairs.vectors.columns());
    result.intercepts.push_back(-factor * pairs.levels[j]);
  }
  return result;
}

void fix_signs(Components& components) {
  if (components.rows.empty()) return;
  for (Index j = 0; j < components.vectors.rows(); ++j) {
    const std::span vector(components.vectors[j], components.vectors.columns());
    if (largest_element(vector) > 0) continue;
    for (double& element : vector) element = -element;
    if (j >= components.coefficients.rows()) continue;
    const std::span coefficients(components.coefficients[j], components.coefficients.columns());
    for (double& coefficient : coefficients) coefficient = -coefficient;
    components.intercepts[j] = -components.intercepts[j];
  }
}

}  // namespace mercer

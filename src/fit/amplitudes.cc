// The amplitude of ridge regression's Gaussian process. With A = K + alpha·W⁻¹, the coefficients
// are a = A⁻¹·y, so yᵀA⁻¹y is both aᵀAa and twice the dual objective.
#include <mercer/fit.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "model/problem.h"

namespace mercer {
namespace {

void check_ridge(const ModelParts& parts, std::span<const double> weights) {
  const Problem& problem = parts.problem;
  const Method method = parts.report.method;
  if (!std::holds_alternative<Squared>(problem.loss) || problem.radius || !parts.classes.empty() ||
      problem.task == Task::transform || !parts.is_in_kernel_space() ||
      (method != Method::exact && method != Method::subsample)) {
    throw std::invalid_argument("an amplitude needs ridge regression by exact or subsample");
  }
  for (Index t = 0; parts.report.holds_weights && t < std::ssize(parts.intercepts); ++t) {
    if (std::isfinite(cost_of(problem, parts.training_rows, t))) continue;
    throw std::invalid_argument(
        "an alpha of 0 means that there is no noise, which leaves no amplitude to explain a linear "
        "model's errors; use a small alpha above 0");
  }
  if (!weights.empty() && weights.size() != parts.support.size()) {
    throw std::invalid_argument("an amplitude needs one weight for each support vector");
  }
}

std::vector<double> forms_from_report(const ModelParts& parts) {
  const Report& report = parts.report;
  std::vector<double> forms = report.dual_objectives;
  for (Index t = 0; t < std::ssize(forms); ++t) {
    // A solve that stopped short has a dual that is too low, by at most the gap. A sub-sample's
    // gap is that of all the rows, and says nothing of its own.
    const double c = cost_of(parts.problem, parts.training_rows, t);
    const bool is_short = report.method == Method::exact &&
                          report.stop_reason != StopReason::converged && std::isfinite(c);
    const double gap =
        is_short ? report.gap.value_or(0) * static_cast<double>(parts.training_rows) * c : 0;
    forms[t] = 2 * (forms[t] + gap);
  }
  return forms;
}

std::vector<double> forms_from_coefficients(const Model& model, std::span<const double> weights,
                                            const Execution& execution) {
  const ModelParts& parts = model.parts();
  const Index size = std::ssize(parts.support);
  const std::vector<double> values = model.decision_function(parts.support_vectors, execution);
  std::vector<double> forms(model.outputs());
  for (Index t = 0; t < model.outputs(); ++t) {
    const double alpha = 1 / (2 * cost_of(parts.problem, parts.training_rows, t));
    for (Index j = 0; j < size; ++j) {
      const double a = parts.coefficients[t * size + j];
      const double noise = alpha / (weights.empty() ? 1 : weights[j]);
      forms[t] += a * (values[j * model.outputs() + t] - parts.intercepts[t] + noise * a);
    }
  }
  return forms;
}

}  // namespace

std::vector<double> fitted_amplitudes(const Model& model, std::span<const double> weights,
                                      const Execution& execution) {
  const ModelParts& parts = model.parts();
  check_ridge(parts, weights);
  std::vector<double> amplitudes = std::ssize(parts.report.dual_objectives) == model.outputs()
                                       ? forms_from_report(parts)
                                       : forms_from_coefficients(model, weights, execution);
  const auto freedom =
      static_cast<double>(parts.report.rows_used - (parts.problem.intercept ? 1 : 0));
  for (double& amplitude : amplitudes) {
    amplitude = freedom > 0 ? std::sqrt(std::max(amplitude, 0.0) / freedom)
                            : std::numeric_limits<double>::quiet_NaN();
  }
  return amplitudes;
}

}  // namespace mercer

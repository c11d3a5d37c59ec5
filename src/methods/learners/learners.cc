#include "methods/learners/learners.h"

#include <fmt/core.h>

#include "kernels/kernels.h"

namespace mercer {

Index least_for_learner(const Footprint& footprint, const Options& /*options*/) {
  const Index rows = footprint.facts().least_rows();
  return footprint.least(2 * rows) + footprint.to_retain(rows);
}

std::optional<std::string> needs_hinge(Method method, const Problem& problem) {
  if (std::holds_alternative<Hinge>(problem.loss)) return std::nullopt;
  return fmt::format(
      "{} classifies under the hinge loss, not the {} loss; early_stopping, cur and "
      "doubly_stochastic take any",
      name(method), name(problem.loss));
}

std::optional<std::string> needs_semidefinite(Method method, const Problem& problem) {
  if (is_semidefinite(problem.kernel)) return std::nullopt;
  return fmt::format(
      "{} needs a positive semi-definite kernel, which this {} kernel is not; exact and subsample "
      "can serve it",
      name(method), name(problem.kernel));
}

Fitted fit_learner(const FitContext& context, const MethodSpec& spec) {
  if (context.options.max_iterations == 0) throw Interrupted(StopReason::iteration_limit);
  // A certificate compares every support vector with all the rows, and with the others. It may have
  // half of the budget, which limits the rank.
  const auto certificate_cost = [&](Index rank) { return rank * (context.all_rows() + rank); };
  Limits limits = context.limits;
  Ceiling rank{limits.rank.value_or(context.all_rows()), StopReason::rank};
  Index kept = 0;
  if (const auto left = context.meter.evaluations_left(); left && context.options.certified) {
    const Index most = std::min(rank.size, context.all_rows());
    const Index affordable =
        largest(most, [&](Index r) { return certificate_cost(r) <= *left / 2; });
    if (affordable < most) rank = {limits.rank.emplace(affordable), StopReason::budget};
    kept = certificate_cost(affordable);
  }
  const auto cause = [&](StopReason stop) { return stop == StopReason::rank ? rank.limit : stop; };

  Options options = context.options;
  options.certified = false;
  Meter meter(context.meter, kept, 0);
  Fitted parts;
  try {
    parts = spec.learn({context.set, limits, options, context.footprint, context.oracle, meter});
  } catch (const Interrupted& interruption) {
    throw Interrupted(cause(interruption.reason));
  }
  Report& report = parts.report;
  report.method = options.method;
  report.stop_reason = cause(report.stop_reason);
  if (report.stop_reason == StopReason::converged && !context.oracle.is_semidefinite()) {
    report.stop_reason = StopReason::precision;  // The stopping rules rest on duality.
  }
  if (parts.is_in_kernel_space()) parts.outcome.gap.missing = NoGap::takes_a_pass;
  return parts;
}

}  // namespace mercer

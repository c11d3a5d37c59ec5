#include "methods/learners/learners.h"

#include "methods/certify.h"
#include "methods/constant.h"
#include "methods/linear_model.h"

namespace mercer {
namespace {

ModelParts run_learner(const FitContext& context) {
  if (context.options.max_iterations == 0) throw Interrupted(StopReason::iteration_limit);
  switch (context.options.method) {
    case Method::batch_perceptron:
      return fit_batch_perceptron(context);
    case Method::doubly_stochastic:
      return fit_doubly_stochastic(context);
    case Method::cur:
      return fit_cur(context);
    case Method::early_stopping:
      return fit_early_stopping(context);
    default:
      return fit_perceptrons(context);
  }
}

}  // namespace

Index least_for_learner(const FitContext& context) {
  const Footprint& footprint = context.footprint;
  const Index rows = context.least_rows();
  switch (context.options.method) {
    case Method::cur:
      return least_for_design(context);
    case Method::doubly_stochastic:
      return footprint.least(rows) + doubly_stochastic_bytes(context, 2);
    default:
      return footprint.least(2 * rows) + footprint.to_retain(rows);
  }
}

ModelParts fit_learner(const FitContext& context) {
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
  ModelParts parts;
  try {
    parts = run_learner({context.set, limits, options, context.footprint, context.oracle, meter});
  } catch (const Interrupted& interruption) {
    return fit_constant(context, options.method, cause(interruption.reason));
  }
  Report& report = parts.report;
  report.method = options.method;
  report.stop_reason = cause(report.stop_reason);
  if (report.stop_reason == StopReason::converged && !context.oracle.is_semidefinite()) {
    report.stop_reason = StopReason::precision;  // The stopping rules rest on duality.
  }
  if (parts.is_in_kernel_space()) certify_if_asked(context, parts);
  return parts;
}

}  // namespace mercer

#include "fit/full_speed.h"

#include <algorithm>
#include <cmath>

#include "methods/exact.h"
#include "training/sampler.h"

namespace mercer {

double left_in(const Meter& meter) {
  return meter.seconds_left().value_or(to_double(meter.evaluations_left().value_or(0)));
}
double spent_by(const Meter& meter) {
  return meter.seconds_left() ? meter.seconds() : to_double(meter.spent());
}

Fitted fit_at_full_speed(const FitContext& context, Index rows) {
  const TrainingSet& set = context.set;
  Sampler sampler(set, context.options.seed);
  const Sample sample = sampler.take(rows);
  const bool takes_turns = set.outputs() > 1 && (set.classifies() || !set.is_ridge());
  const double kept_for_the_last = context.limits.seconds ? 0.12 : 0.04;
  Meter first(context.meter, takes_turns ? 1 - kept_for_the_last : 1);
  ExactFit fit = fit_ignoring_budget(context.with(first), sample,
                                     {.is_last_resort = !takes_turns, .start = context.start});
  if (fit.bounds && rows < context.all_rows()) {
    state_partial_bound(context, fit.bounds->lower / sampler.overweight(rows), fit.model.report);
  }
  if (!takes_turns || fit.unsolved.empty() || context.meter.interruption())
    return std::move(fit.model);

  // This solve shares what is left fairly among its outputs.
  const auto unsolved = to_double(std::ssize(fit.unsolved));
  const double each = spent_by(first) / std::max(1.0, to_double(set.outputs()) - unsolved);
  const double share = left_in(context.meter) / (2 * each * unsolved + 1e-9);
  const auto fewer = static_cast<Index>(std::min(0.9, std::sqrt(share)) * to_double(rows));
  const ExactFit rest = fit_exact(context, sampler.take(std::max(fewer, context.least_rows())),
                                  {.only = fit.unsolved});
  fall_back(set, sample, rest.model, fit);
  return std::move(fit.model);
}

void finish_exactly(const FitContext& context, Fitted& fitted) {
  const Index all = context.all_rows();
  const Index pass = all * std::ssize(fitted.support);
  if (context.meter.evaluations_left().value_or(pass) < pass) return;
  ExactFit exact = fit_exact(context, {context.set.weighted_rows()}, {.start = &fitted});
  if (!exact.bounds) return;
  if (is_interruption(exact.model.report.stop_reason) && !exact.bounds->is_nearly_solved()) return;
  exact.model.outcome.choice = fitted.outcome.choice;
  exact.model.outcome.calibration = fitted.outcome.calibration;
  exact.model.calibration = std::move(fitted.calibration);
  fitted = std::move(exact.model);
}

}  // namespace mercer

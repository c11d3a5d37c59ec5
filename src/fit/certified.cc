#include "fit/certified.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "fit/certify.h"
#include "fit/group_bound.h"

namespace mercer {
namespace {

void measure_objective(const Job& job, Fitted& fitted) {
  Certified certified = certify(job, fitted, false);
  Report& report = fitted.report;
  report.objective = certified.objective;
  if (certified.lower_bound || certified.facts.missing == NoGap::indefinite)
    report.lower_bound = certified.lower_bound;
  report.gap = certified.gap;
  fitted.outcome.gap = certified.facts;
  fitted.clearances = std::move(certified.clearances);
}

/// The model must have its objective.
void raise_lower_bound(Fitted& fitted, double lower) {
  Report& report = fitted.report;
  GapFacts& facts = fitted.outcome.gap;
  const double objective = report.objective.value_or(0);
  lower = std::min(lower - facts.allowance, objective);
  if (!(lower > report.lower_bound.value_or(-infinity))) return;
  report.lower_bound = lower;
  report.gap = objective - lower;
  facts.missing = NoGap::none;
  facts.is_weak = false;
}

/// Returns whether the groups' solution has become the model.
bool tighten(const Job& job, Fitted& fitted) {
  GroupBound bound;
  job.with_all_rows([&](const FitContext& context) {
    const Examples examples(context.set, {context.set.weighted_rows()});
    bound = bound_by_groups(context, examples, {fitted.clearances, fitted, false});
  });
  raise_lower_bound(fitted, std::reduce(bound.lowers.begin(), bound.lowers.end()) /
                                to_double(job.rows.total_rows()));
  const Why why = fitted.outcome.choice.why;
  if (!bound.model ||
      (why != Why::free_gap && why != Why::cheapest_gap && why != Why::lowest_objective))
    return false;

  Fitted& rival = *bound.model;
  if (std::ssize(rival.support) > job.limits.rank.value_or(job.facts.rows)) return false;
  rival.report.method = Method::subsample;
  rival.report.stop_reason = StopReason::budget;
  rival.report.iterations.resize(job.rows.outputs());
  rival.outcome = {.choice = {Why::lowest_objective}};
  measure_objective(job, rival);
  if (!(rival.report.objective.value_or(infinity) < fitted.report.objective)) return false;
  raise_lower_bound(rival, fitted.report.lower_bound.value_or(-infinity));
  fitted = std::move(rival);
  return true;
}

}  // namespace

void add_certificate(const Job& job, Fitted& fitted) {
  if (fitted.outcome.gap.missing == NoGap::takes_a_pass) measure_objective(job, fitted);
  const auto is_open = [&] {
    const Report& report = fitted.report;
    constexpr double closed = 1e-3;
    return report.objective && report.gap.value_or(infinity) > closed * std::abs(*report.objective);
  };
  // Each better model tells better which rows matter.
  while (job.limits.evaluations && !fitted.clearances.empty() && is_open() &&
         tighten(job, fitted)) {
  }
}

}  // namespace mercer

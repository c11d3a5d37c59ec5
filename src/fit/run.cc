#include "fit/run.h"

#include "compute/heap.h"
#include "evaluate/claims.h"
#include "fit/blend.h"
#include "fit/certified.h"
#include "fit/comparison.h"
#include "fit/full_speed.h"
#include "fit/pace.h"
#include "fit/plan.h"
#include "fit/rehearsal.h"
#include "fit/resume.h"
#include "fit/spared.h"
#include "methods/by_columns.h"
#include "methods/nystrom/landmarks.h"
#include "methods/pieces.h"

namespace mercer {
namespace {

/// On the rows as they are, or on the leader's sample of them.
Fitted on_resident_rows(const Job& job, const Plan& plan, const Work& work) {
  if (plan.way.placement == Placement::sample) {
    return fit_on_sample(job, plan.way.piece, spec_of(plan.method), work);
  }
  Fitted fitted;
  job.with_all_rows([&](const FitContext& context) { fitted = work(context); });
  return fitted;
}

Fitted on_spread_rows(const Job& job, const Plan& plan) {
  const Sizes& sizes = plan.way.sizes;
  const MethodSpec& spec = spec_of(plan.method);
  if (sizes.width.size == 0) {
    return fit_last_resort(job, plan.method, graver(sizes.rows.limit, sizes.width.limit));
  }
  if (sizes.rows.size == job.facts.rows) return spec.fit_spread(job, sizes);
  const Rows fewer = thinned(job.rows, sizes.rows.size, ~job.options.seed, true);
  Fitted fitted = spec.fit_spread(job.on(fewer), sizes);
  withdraw_claims(fitted, sizes.rows.limit, 1 / fewer.overweight());
  fitted.outcome.drawn_rows = fewer.total_weighted();
  return fitted;
}

Fitted run_method(const Job& job, const Plan& plan) {
  const auto fit = [&](const FitContext& context) {
    // A sample is only about as large as was planned.
    Sizes sizes = plan.way.sizes;
    sizes.rows.cap(context.all_rows(), StopReason::converged);
    return fit_resident(plan.method, context, sizes);
  };
  Fitted fitted = plan.way.placement == Placement::spread ? on_spread_rows(job, plan)
                                                          : on_resident_rows(job, plan, fit);
  fitted.outcome.choice = plan.choice;
  return fitted;
}

/// At a deadline, the cells that were never reached are constants, and the pilot's sub-sample may
/// be the better model. But one that is thrown away would count against a memory limit.
Fitted settle_cells(Fitted cells, Fitted sample, const Plan& plan) {
  if (cells.report.method == Method::exact) return cells;
  const bool may_discard = plan.limits.seconds && !plan.limits.memory_bytes;
  if (cells.report.rows_used > (may_discard ? plan.way.sizes.rows.size * 4 / 5 : 0)) {
    if (plan.choice.cells_share >= 1) return cells;
    return blend(std::move(cells), std::move(sample));
  }
  sample.report.stop_reason = cells.report.stop_reason;
  sample.outcome.choice = {Why::cells_unfinished};
  return sample;
}

/// The pilot's sub-sample grows on if it wins, and its tree serves the cells if they do.
Fitted run_after_comparison(Job job, const Plan& first) {
  Evidence& evidence = job.facts.evidence.emplace();
  std::optional<Fitted> cells;
  std::optional<Index> cells_rows;
  Fitted sample = on_resident_rows(job, first, [&](const FitContext& context) {
    Comparison pilot(context, first.rival_rows);
    evidence = pilot.run();
    if (first.rival_rows == 0) evidence.inconclusive = first.choice.why;
    const Plan next = plan(job.facts, job.limits, job.options);
    Fitted own = pilot.finish_sample(next.method == Method::subsample);
    if (next.method == Method::cells && next.way.placement == Placement::resident &&
        first.way.placement == Placement::resident && own.report.method != Method::exact) {
      cells = pilot.finish_cells();
      cells_rows = pilot.cells_rows();
    }
    return own;
  });
  job.comm().follow(evidence);
  if (job.limits.memory_bytes) return_free_memory();

  Plan next = plan(job.facts, cells ? job.limits : job.left(), job.options);
  next.way.sizes.rows.cap(cells_rows, StopReason::time_limit);
  sample.outcome.choice = next.choice;
  if (next.method == Method::subsample || sample.report.method == Method::exact) return sample;
  Meter meter(job.meter, next.for_method);
  const Job rest = job.within(next.for_method, meter);
  if (next.method != Method::cells) {
    sample = {};
    return run_method(rest, next);
  }
  if (!cells) cells = run_method(rest, next);
  cells->outcome.choice = next.choice;
  return settle_cells(std::move(*cells), std::move(sample), next);
}

/// The plan's method, after any pilot that compares.
Fitted run_plan(const Job& given, const Plan& plan) {
  if (plan.blended_rows > 0) return fit_blend(given, plan.for_method, plan.blended_rows);
  Limits limits = plan.for_method;
  if (const Index kept = kept_to_compare(given); kept > 0) {
    limits.evaluations =
        std::min(limits.evaluations.value(), given.left().evaluations.value() - kept);
  }
  Meter meter(given.meter, limits);
  const Job job = given.within(limits, meter);
  const Plan within = limits.evaluations == plan.for_method.evaluations
                          ? plan
                          : mercer::plan(job.facts, limits, job.options);
  const auto by_dual = [&] {
    return within.pilot == Pilot::comparison ? run_after_comparison(job, within)
                                             : run_method(job, within);
  };
  const Options& options = job.options;
  const bool may_be_exact = plan.method == Method::exact || (options.method == Method::automatic &&
                                                             !has_landmarks(options.landmarks));
  Fitted fitted = may_be_exact ? fit_despite_rounding(job, by_dual) : by_dual();
  if (fitted.report.holds_weights) fitted.outcome.choice = plan.choice;
  return fitted;
}

/// The exact model if it proves to be in reach, and otherwise what a new plan gives.
Fitted run_after_rehearsal(Job job) {
  // These are left for the probabilities, or for a certificate if the solver does not finish.
  const double share = job.options.probabilities || job.options.certified ? 0.88 : 1;
  const Limits limits = job.left(share);
  Meter meter(job.meter, limits);
  std::optional<Fitted> exact;
  Rehearsed found;
  const Job attempt = job.within(limits, meter);
  attempt.with_all_rows([&](const FitContext& context) { exact = try_exact(context, found); });
  job.facts.rehearsed = found;
  if (!exact || exact->report.rows_used == 0 || (job.options.certified && !exact->report.gap))
    return run(job);

  Fitted fitted = fit_despite_rounding(attempt, [&] { return std::move(*exact); });
  if (job.options.method == Method::automatic) fitted.outcome.choice = {Why::seemed_in_reach};
  return job.options.probabilities ? fit_after_trial(job, std::move(fitted)) : std::move(fitted);
}

/// Whether the model is a sub-sample's that has seen all the rows but those that were spared.
bool is_a_step_from_exact(const Job& job, const Fitted& fitted) {
  const Footprint footprint = job.footprint();
  const Facts& facts = job.facts;
  return fitted.is_in_kernel_space() && fitted.report.method == Method::subsample &&
         !fitted.outcome.kept_start &&
         fitted.report.rows_used + fitted.outcome.spared_rows >= facts.whole_rows &&
         facts.ranks == 1 && (job.limits.evaluations || job.limits.seconds) &&
         job.limits.rank.value_or(facts.rows) >= facts.rows &&
         !footprint.refuses(footprint.least(facts.rows));
}

Fitted run_planned(Job job, const Plan& plan) {
  if (plan.pilot == Pilot::pace) {
    job.with_all_rows(
        [&](const FitContext& context) { job.facts.seconds_per_entry = time_entries(context); });
    return run(job);
  }
  if (plan.pilot == Pilot::rehearsal) return run_after_rehearsal(job);
  if (plan.calibration == Calibrating::trial) return fit_after_trial(job, {});

  Fitted fitted = plan.spared.rows > 0 ? fit_sparing_rows(job, plan.spared) : run_plan(job, plan);
  // The folds need the dual's solution.
  if (fitted.report.holds_weights && plan.calibration == Calibrating::folds) {
    return fit_after_trial(job, std::move(fitted));
  }
  if (is_a_step_from_exact(job, fitted)) {
    job.with_all_rows([&](const FitContext& context) { finish_exactly(context, fitted); });
  }
  keep_better_of_start(job, fitted);
  if (job.options.certified) add_certificate(job, fitted);
  return fitted;
}

}  // namespace

Fitted run(const Job& job) {
  const Plan plan = mercer::plan(job.facts, job.left(), job.options);
  Meter meter(job.meter, plan.limits);
  Fitted fitted = run_planned(job.within(plan.limits, meter), plan);
  if (!plan.time_as_budget) return fitted;
  fitted.outcome.time_as_budget = plan.time_as_budget;
  StopReason& stop = fitted.report.stop_reason;
  if (stop == StopReason::budget) stop = StopReason::time_limit;
  return fitted;
}

}  // namespace mercer

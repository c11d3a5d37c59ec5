#include "fit/run.h"

#include "compute/heap.h"
#include "evaluate/claims.h"
#include "fit/calibrated.h"
#include "fit/certify.h"
#include "fit/comparison.h"
#include "fit/pace.h"
#include "fit/plan.h"
#include "methods/by_columns.h"
#include "methods/nystrom/landmarks.h"
#include "methods/pieces.h"
#include "model/layout.h"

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
  withdraw_claims(fitted, sizes.rows.limit);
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

/// The cells' model, with the sub-sample's as its own expansion.
Fitted blend(Fitted cells, Fitted sample) {
  const double share = cells.outcome.choice.cells_share;
  for (Expansion& cell : cells.partition.cells) scale(cell, share);
  scale(sample, 1 - share);
  cells.outcome.blended_rows = sample.report.rows_used;
  static_cast<Expansion&>(cells) = std::move(static_cast<Expansion&>(sample));
  return cells;
}

/// At a deadline, the cells that were never reached are constants, and the pilot's sub-sample may
/// be the better model. But one that is thrown away would count against a memory limit.
Fitted settle_cells(Fitted cells, Fitted sample, const Plan& plan) {
  if (cells.report.method == Method::exact) return cells;
  const bool may_discard = plan.limits.seconds && !plan.limits.memory_bytes;
  if (cells.report.rows_used > (may_discard ? plan.way.sizes.rows.size * 4 / 5 : 0)) {
    return plan.choice.cells_share < 1 ? blend(std::move(cells), std::move(sample)) : cells;
  }
  sample.report.stop_reason = cells.report.stop_reason;
  sample.outcome.choice = {Why::cells_unfinished};
  return sample;
}

/// The pilot's sub-sample grows on if it wins, and its tree serves the cells if they do.
Fitted run_after_comparison(Job job, const Plan& first) {
  Evidence& evidence = job.facts.evidence.emplace();
  std::optional<Fitted> cells;
  Fitted sample = on_resident_rows(job, first, [&](const FitContext& context) {
    Comparison pilot(context, first.rival_rows);
    evidence = pilot.run();
    const Plan next = plan(job.facts, job.limits, job.options);
    Fitted own = pilot.finish_sample(next.method == Method::subsample);
    if (next.method == Method::cells && next.way.placement == Placement::resident &&
        first.way.placement == Placement::resident && own.report.method != Method::exact) {
      cells = pilot.finish_cells();
    }
    return own;
  });
  job.comm().follow(evidence);
  if (job.limits.memory_bytes) return_free_memory();

  const Plan next = plan(job.facts, cells ? job.limits : job.left(), job.options);
  sample.outcome.choice = next.choice;
  if (next.method == Method::subsample || sample.report.method == Method::exact) return sample;
  Meter meter(job.meter, next.limits);
  if (next.method != Method::cells) {
    sample = {};
    return run_method(job.within(next.limits, meter), next);
  }
  if (!cells) cells = run_method(job.within(next.limits, meter), next);
  cells->outcome.choice = next.choice;
  return settle_cells(std::move(*cells), std::move(sample), next);
}

void add_certificate(const Job& job, Fitted& fitted) {
  const Certified certified = certify(job, fitted, false);
  fitted.report.objective = certified.objective;
  fitted.report.lower_bound = certified.lower_bound;
  fitted.report.gap = certified.gap;
  fitted.outcome.gap = certified.facts;
}

}  // namespace

Fitted run(const Job& given) {
  const Options& options = given.options;
  const Plan plan = mercer::plan(given.facts, given.left(), options);
  Meter meter(given.meter, plan.limits);
  Job job = given.within(plan.limits, meter);
  if (plan.calibration == Calibrating::spared_rows) return fit_sparing_rows(job);
  if (plan.calibration == Calibrating::trial) return fit_after_trial(job, {});
  if (plan.pilot == Pilot::pace) {
    job.with_all_rows(
        [&](const FitContext& context) { job.facts.seconds_per_entry = time_entries(context); });
    return run(job);
  }

  const auto by_dual = [&] {
    return plan.pilot == Pilot::comparison ? run_after_comparison(job, plan)
                                           : run_method(job, plan);
  };
  const bool may_be_exact = plan.method == Method::exact || (options.method == Method::automatic &&
                                                             !has_landmarks(options.landmarks));
  Fitted fitted = may_be_exact ? fit_despite_rounding(job, by_dual) : by_dual();
  if (fitted.report.holds_weights) {
    fitted.outcome.choice = plan.choice;
    // The folds need the dual's solution.
    if (plan.calibration == Calibrating::folds) return fit_after_trial(job, std::move(fitted));
  }
  if (options.certified && fitted.outcome.gap.missing == NoGap::takes_a_pass) {
    add_certificate(job, fitted);
  }
  fitted.outcome.time_as_budget = plan.time_as_budget;
  if (plan.time_as_budget && fitted.report.stop_reason == StopReason::budget) {
    fitted.report.stop_reason = StopReason::time_limit;
  }
  return fitted;
}

}  // namespace mercer

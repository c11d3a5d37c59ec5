#include "fit/spared.h"

#include "evaluate/claims.h"
#include "evaluate/spared_rows.h"
#include "fit/run.h"
#include "model/layout.h"

namespace mercer {
namespace {

SparedRows spare(const Job& job, Index count) {
  const Index room = job.footprint().limit() / 4 / SparedRows::bytes_per_row(job.rows) + 1;
  return {job.rows, std::min(count, room), job.options.probabilities, job.options.seed};
}

/// Fits the other rows, with that share of what the job has left, and scores the spared with the
/// rest.
Fitted fit_others(const Job& job, SparedRows& spared, double share) {
  const Rows others = spared.others();
  Options options = job.options;
  options.certified = options.probabilities = false;
  // The exact method would stop far from its solution, which has other outputs.
  if (options.method == Method::exact) options.method = Method::automatic;
  const Limits limits = job.left(share);
  Meter meter(job.meter, limits);
  Job part = job.on(others).within(limits, meter).with(options);
  part.start = nullptr;
  part.facts.start.reset();
  Fitted fitted = run(part);
  // A one-class model grows with its rows.
  if (job.rows.is_one_class())
    scale(fitted, to_double(job.facts.rows) / to_double(part.facts.rows));

  Meter scoring(job.meter,
                Meter::Allowance{job.left().evaluations.value_or(0) / job.comm().size()});
  if (fitted.report.rows_used > 0 && !scoring.interruption()) {
    spared.score(Predictor(fitted, job.bytes_to_predict(fitted)), scoring);
  }
  return fitted;
}

}  // namespace

Fitted fit_sparing_rows(const Job& job, Spared plan) {
  SparedRows spared = spare(job, plan.rows);
  Fitted fitted = fit_others(job, spared, 1 - plan.share);
  Report& report = fitted.report;
  Why& why = fitted.outcome.choice.why;
  if (report.method == Method::exact && why != Why::asked) why = Why::spares_rows;
  // Those of ridge regression on a sub-sample are of its own rows anyway.
  std::vector<double> own_duals =
      job.rows.is_ridge() ? report.dual_objectives : std::vector<double>();
  withdraw_claims(
      fitted, report.stop_reason == StopReason::rank ? StopReason::rank : any_limit(job.limits), 1);
  report.dual_objectives = std::move(own_duals);
  fitted.outcome.spared_rows = spared.count();
  if (job.rows.is_one_class()) {
    spared.level(fitted);
  } else {
    report.validation = spared.validation();
  }
  if (job.options.probabilities) spared.calibrate(fitted);
  return fitted;
}

Fitted fit_after_trial(const Job& job, std::optional<Fitted> real) {
  SparedRows spared = spare(job, rows_to_calibrate(job.facts));
  if (spared.count() > 0) {
    const Limits limits = job.left(real ? 1 : 0.2);
    Meter meter(job.meter, limits);
    Fitted trial = fit_others(job.within(limits, meter), spared, 0.6);
    if (job.rows.is_one_class()) spared.level(trial);
  }
  Options options = job.options;
  options.probabilities = false;
  if (!real) real = run(job.with(options));
  spared.calibrate(*real);
  return std::move(*real);
}

}  // namespace mercer

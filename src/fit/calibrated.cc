#include "fit/calibrated.h"

#include <fmt/core.h>

#include <algorithm>

#include "compute/random.h"
#include "io/text.h"
#include "methods/by_columns.h"
#include "methods/calibrator.h"
#include "methods/exact.h"
#include "methods/landmarks.h"
#include "methods/learners/learners.h"
#include "methods/stages.h"
#include "model/predictor.h"

namespace mercer {
namespace {

bool affords_folds(const FitContext& context) {
  const auto& [evaluations, rank, seconds, memory_bytes] = context.limits;
  const Footprint& footprint = context.footprint;
  return Calibrator::can_cross_validate(context.set) && !evaluations && !rank && !seconds &&
         !has_landmarks(context.options.landmarks) && !is_learner(context.options.method) &&
         (!memory_bytes || (context.options.method == Method::automatic &&
                            2 * footprint.least(context.all_rows()) <= footprint.limit()));
}

/// Whether the real model can spare the held-out rows: it will not be exact, and owes no gap.
bool can_spare_rows(const FitContext& context) {
  const Method method = context.options.method;
  if (context.options.certified || context.set.is_one_class() || context.start != nullptr ||
      method == Method::exact || method == Method::nystrom) {
    return false;
  }
  return Stages(context).reach(context.meter).limit == StopReason::budget ||
         (context.limits.seconds && method == Method::average);
}

/// Up to a fifth of each class, in random order.
std::vector<Index> rows_to_hold_out(const FitContext& context) {
  const TrainingSet& set = context.set;
  const Index bytes_per_row = (2 * Index{sizeof(HeldOutValue)} + 8) * set.outputs_per_row();
  const Index most = std::min(std::max<Index>(2000, 200 * set.class_count()),
                              context.footprint.limit() / 4 / bytes_per_row);
  std::vector<Index> order = set.weighted_rows();
  Random(~context.options.seed).shuffle(order);
  std::vector<Index> seen(set.class_count());
  std::vector<Index> rows;
  for (const Index row : order) {
    if (std::ssize(rows) < most && ++seen[set.class_of(row)] % 5 == 0) rows.push_back(row);
  }
  return rows;
}

/// `context` with those rows at no weight, and with that share of what its meter has left.
ModelParts fit_without(const FitContext& context, Indices rows, double share,
                       const FitWithin& fit) {
  const TrainingSet rest = context.set.without(rows);
  Meter meter(context.meter, share);
  const Limits limits{meter.evaluations_left(), context.limits.rank, meter.seconds_left(),
                      context.limits.memory_bytes};
  Options options = context.options;
  options.certified = false;
  // The exact method would stop far from its solution, which has other outputs.
  if (options.method == Method::exact) options.method = Method::automatic;
  return fit(
      {rest, limits, options, context.footprint, context.oracle, meter, nullptr, context.journal});
}

/// Goes on in batches for as long as the meter allows. Returns how many of the rows that was.
Index score_rows(const ModelParts& model, const TrainingSet& set, Indices rows, Meter& meter,
                 Calibrator& calibrator) {
  if (model.report.rows_used == 0) return 0;
  const Predictor predictor(model);
  const Index height = set.outputs_per_row();
  // A one-class model grows with its rows, of which the real one has more.
  const Index all = std::ssize(set.weighted_rows());
  const double growth = set.is_one_class()
                            ? static_cast<double>(all) / static_cast<double>(all - std::ssize(rows))
                            : 1;
  std::vector<Scores> scores(set.outputs());
  Index done = 0;
  try {
    while (done < std::ssize(rows)) {
      const Indices next = rows.subspan(done, std::min(8 + done / 4, std::ssize(rows) - done));
      std::vector<Index> batch(next.begin(), next.end());
      std::ranges::sort(batch);
      std::vector<double> table(batch.size() * height);
      predictor.evaluate(set.x(), batch, Precision::float64, meter,
                         [&](Index row, auto values, auto) {
                           const Index k = std::ranges::lower_bound(batch, row) - batch.begin();
                           for (Index r = 0; r < height; ++r) {
                             table[k * height + r] = values[set.output_of(set.class_of(row), r)];
                           }
                         });
      for (Index at = 0; at < std::ssize(table); ++at) {
        const Index row = batch[at / height];
        const Index r = at % height;
        const Index output = set.output_of(set.class_of(row), r);
        const double side = r < set.class_of(row) ? -1 : 1;
        scores[output].push_back({growth * (table[at] + model.intercepts[output]),
                                  set.classifies() ? side : set.targets(row)[r],
                                  calibrator.frequency(row)});
      }
      done += std::ssize(batch);
    }
  } catch (const Interrupted&) {
    if (done == 0) return 0;
  }
  for (Index output = 0; output < set.outputs(); ++output) calibrator.take(output, scores[output]);
  return done;
}

ModelParts fit_sparing_rows(const FitContext& context, Indices rows, const FitWithin& fit,
                            Calibrator& calibrator) {
  ModelParts parts = fit_without(context, rows, 0.85, fit);
  const Index scored = score_rows(parts, context.set, rows, context.meter, calibrator);
  // What the fit found out about its optimum is about the problem without those rows.
  Report& report = parts.report;
  report.objective = report.lower_bound = report.gap = report.training_loss = std::nullopt;
  report.dual_objectives.clear();
  if (report.method == Method::exact) {
    report.method = Method::subsample;
    report.reason.clear();
  }
  if (report.stop_reason == StopReason::converged) {
    report.stop_reason = context.limits.evaluations ? StopReason::budget : StopReason::time_limit;
  }
  report.notes.push_back(fmt::format("It held out {}, and calibrated its probabilities on {}.",
                                     io::count_of(std::ssize(rows), "row"),
                                     io::with_commas(scored)));
  return parts;
}

ModelParts fit_after_trial(const FitContext& context, Indices rows, const FitWithin& fit,
                           Calibrator& calibrator) {
  Index scored = 0;
  if (!rows.empty()) {
    Meter trial(context.meter, 0.2);
    const ModelParts model = fit_without(context.with(trial), rows, 0.6, fit);
    scored = score_rows(model, context.set, rows, trial, calibrator);
  }
  const Limits left{context.meter.evaluations_left(), context.limits.rank,
                    context.meter.seconds_left(), context.limits.memory_bytes};
  Meter meter(context.meter, left);
  ModelParts parts = fit({context.set, left, context.options, context.footprint, context.oracle,
                          meter, context.start, context.journal});
  if (scored > 0) {
    parts.report.notes.push_back(
        fmt::format("Its probabilities are calibrated on {} that a trial model did not see.",
                    io::count_of(scored, "row")));
  }
  return parts;
}

}  // namespace

ModelParts fit_calibrated(const FitContext& context, const FitWithin& fit) {
  if (affords_folds(context)) {
    Calibrator on_folds(context.set);
    ModelParts parts = fit_all_rows(context, &on_folds);
    on_folds.finish(parts);
    if (!calls_for_columns(context, parts.report)) return parts;
  }
  Calibrator calibrator(context.set);
  const std::vector<Index> rows = rows_to_hold_out(context);
  ModelParts parts = can_spare_rows(context) ? fit_sparing_rows(context, rows, fit, calibrator)
                                             : fit_after_trial(context, rows, fit, calibrator);
  calibrator.finish(parts);
  return parts;
}

}  // namespace mercer

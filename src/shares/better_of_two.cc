#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "methods/held_out.h"
#include "model/predictor.h"
#include "shares/methods.h"

namespace mercer::shares {
namespace {

/// The model's mean error on the held-out rows, which the leader has. It is infinite if the budget
/// runs out.
double error_on(const Job& job, const Piece& held, const ModelParts& model) {
  const std::optional<Index> budget = job.budget_left();
  if (!job.comm.leads()) return job.comm.sum(0.0);
  const TrainingSet set(held.x, {held.y, held.weights, std::ssize(job.data.targets(0))},
                        job.data.problem(), job.data.classes());
  const Judge judge(set);
  std::vector<HeldOut> errors(held.size());
  Meter meter({.evaluations = budget});  // It is quick, and a deadline would waste both models.
  double mean = infinity;
  try {
    const auto judge_row = [&](Index row, std::span<const double> outputs, auto /*variances*/) {
      std::vector<double> values(set.outputs_per_row());
      for (Index r = 0; r < set.outputs_per_row(); ++r) {
        const Index output = set.output_of(set.class_of(row), r);
        values[r] = outputs[output] + model.intercepts[output];
      }
      errors[row] = {row, judge.error(row, values)};
    };
    Predictor(model, job.bytes_to_predict(model))
        .evaluate(held.x, all_indices(held.size()), Precision::float64, meter, judge_row);
    mean = mean_error(set, errors).mean;
  } catch (const Interrupted&) {  // It then loses the comparison.
  }
  job.meter.refund(-meter.spent());  // Unlike a charge, this passes a deadline.
  return job.comm.sum(mean);
}

}  // namespace

ModelParts fit_better_of_two(const Job& job) {
  const auto all = static_cast<double>(job.all_rows());
  const auto budget = static_cast<double>(job.limits.evaluations.value_or(Index{1} << 40));
  Job rest = job;
  rest.held_out = std::min({4000.0, all / 20, 0.05 * std::sqrt(budget)}) / all;
  Meter unhurried;
  const auto is_held = [&](Index row) { return rest.is_held_out(row) && job.uses(row) ? 0 : -1; };
  const Deal deal(job.data, 1, is_held, {}, unhurried);
  constexpr Index enough_to_judge = 100;
  if (deal.rows(0) < enough_to_judge) {
    ModelParts parts = fit_on_sample(job, Method::subsample);
    parts.report.reason = "Chose subsample, as the limits are too tight for a pilot.";
    return parts;
  }
  const Piece held = deal.collect([](Index rank) { return rank == 0 ? 0 : -1; });

  ModelParts sample = fit_on_sample(rest, Method::subsample, 0.25);
  const double sample_error = error_on(job, held, sample);
  // A fiftieth of the budget is kept for judging the cells.
  Limits for_cells = job.limits;
  if (for_cells.evaluations) *for_cells.evaluations -= *for_cells.evaluations / 50;
  Job within(job.data, for_cells, job.options, job.meter, job.journal);
  within.held_out = rest.held_out;
  ModelParts cells = fit_regions(within);
  const double cells_error = error_on(job, held, cells);

  const bool are_better = cells_error < sample_error;
  ModelParts best = std::move(are_better ? cells : sample);
  const auto show = [&](double error) {
    return job.data.classifies() ? fmt::format("{:.1f}%", 100 * error)
                                 : fmt::format("{:.3g}", error);
  };
  best.report.reason =
      fmt::format("Chose {}, as the held-out {} was about {} for cells and {} for a sub-sample.",
                  are_better ? "cells" : "subsample", job.data.classifies() ? "error" : "loss",
                  show(cells_error), show(sample_error));
  return best;
}

}  // namespace mercer::shares

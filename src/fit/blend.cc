#include "fit/blend.h"

#include <algorithm>
#include <cmath>

#include "evaluate/claims.h"
#include "evaluate/spared_rows.h"
#include "fit/full_speed.h"
#include "model/layout.h"

namespace mercer {

Fitted blend(Fitted cells, Fitted sample) {
  const double share = cells.outcome.choice.cells_share;
  for (Expansion& cell : cells.partition.cells) scale(cell, share);
  scale(sample, 1 - share);
  cells.report.lower_bound = std::max(cells.report.lower_bound, sample.report.lower_bound);
  cells.outcome.blended_rows = sample.report.rows_used;
  static_cast<Expansion&>(cells) = std::move(static_cast<Expansion&>(sample));
  return cells;
}

Fitted fit_blend(const Job& job, const Limits& for_cells, Index sampled_rows) {
  const SparedRows judges(job.rows, std::clamp<Index>(job.facts.rows / 50, 200, 2000), false,
                          job.options.seed + 1);
  const Rows others = judges.others();
  const Job part = job.on(others);
  Fitted cells;
  Meter own(job.meter, for_cells);
  part.within(for_cells, own).with_all_rows([&](const FitContext& context) {
    cells = fit_resident(Method::cells, context);
  });
  Fitted sample;
  Meter rest(job.meter,
             judges.count() * (sampled_rows +
                               cells.report.rows_used / std::max<Index>(cells.outcome.size / 3, 1)),
             0);
  part.with_all_rows([&](const FitContext& context) {
    sample = fit_at_full_speed(context.with(rest), sampled_rows);
  });

  Choice choice{Why::near_exact};
  try {
    const auto error_of = [&](const Fitted& model) {
      const Predictor predictor(model, job.bytes_to_predict(model));
      return smoothed_error(job.rows, errors_at(predictor, job.rows, judges.rows(), job.meter))
          .mean;
    };
    choice.cells_error = error_of(cells);
    choice.sample_error = error_of(sample);
    const double odds = std::pow(choice.sample_error / choice.cells_error, 5);
    choice.cells_share = odds < 0.15 ? 0 : odds < 6 ? odds / (1 + odds) : 1;
  } catch (const Interrupted&) {  // The cells are sure to have finished.
    choice.why = Why::few_held_out;
  }
  cells.outcome.choice = sample.outcome.choice = choice;
  Fitted best = choice.cells_share == 0 || cells.partition.cells.empty() ? std::move(sample)
                : choice.cells_share == 1                                ? std::move(cells)
                                          : blend(std::move(cells), std::move(sample));
  withdraw_claims(best, StopReason::budget, 1);
  return best;
}

}  // namespace mercer

#include "tune/duel.h"

#include <mercer/errors.h>

#include "compute/buffer.h"
#include "fit/fit.h"
#include "losses/loss.h"
#include "training/limits.h"

namespace mercer::tuning {

Duel duel(const MatrixView& x, const Targets& y, Index rows, const Problem& chosen,
          const Problem& usual, const Limits& limits, const Options& options) {
  constexpr double share = 0.15;
  // With less, there would be too few held-out rows to tell them apart.
  constexpr double least_budget = 2e5;
  const double budget = limits.evaluations ? to_double(*limits.evaluations) : infinity;
  const bool binds = limits.seconds || budget < 0.4 * to_double(rows) * to_double(rows);
  if (chosen == usual || !binds || share * budget < least_budget) return {};

  Limits own = limits;
  own.evaluations = share_of(limits.evaluations, share);
  if (limits.seconds) own.seconds = share * *limits.seconds;
  Duel result;
  const auto error_of = [&](const Problem& problem) {
    const Report report = fit_validated(x, y, problem, own, options).parts().report;
    if (report.stop_reason == StopReason::cancelled) throw Cancelled();
    result.evaluations += report.kernel_evaluations;
    return report.validation ? report.validation->error : infinity;
  };
  const double usual_error = error_of(usual);
  result.usual_wins = usual_error < infinity && usual_error < error_of(chosen);
  return result;
}

}  // namespace mercer::tuning

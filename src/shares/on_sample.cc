#include <fmt/core.h>

#include "io/text.h"
#include "methods/constant.h"
#include "methods/parts.h"
#include "shares/methods.h"

namespace mercer::shares {

ModelParts fit_on_sample(const Job& job, Method method, double share) {
  std::optional<Index> budget = job.budget_left();
  if (budget && share < 1) *budget = static_cast<Index>(share * static_cast<double>(*budget));
  const bool is_by_parts = method == Method::cells || method == Method::average;
  Ceiling rows{job.all_rows()};
  const bool stores_features = method == Method::nystrom || method == Method::features;
  rows.cap(is_by_parts       ? job.piece_rows()
           : stores_features ? job.rows_within(0.75, 1, 2500)
                             : job.rows_within(0.25, 1, 44),
           StopReason::memory_limit);
  // No method makes use of a row for less than a few evaluations, or of many more than a solver
  // can take in that time.
  constexpr Index enough = 4096;
  if (budget) rows.cap(enough + *budget / 4, StopReason::budget);
  if (job.limits.seconds) {
    const double reach = std::min(2e5 * share * *job.limits.seconds, 1e15);
    rows.cap(enough + static_cast<Index>(reach), StopReason::time_limit);
  }
  Piece piece = job.sample(rows.size, false);
  if (!job.comm.leads()) return job.spread({});

  const Index count = piece.size();
  const double ratio = static_cast<double>(job.all_rows()) / static_cast<double>(count);
  Landmarks landmarks = job.options.landmarks;
  if (!landmarks.rows.empty()) landmarks = {};
  const bool is_whole = count == job.data.total_rows();
  ModelParts parts = job.fit(std::move(piece), {method, budget, 0.97 * share, 0,
                                                method == Method::average ? ratio : 1, landmarks});
  Report& report = parts.report;
  if (is_whole) return job.spread(std::move(parts));
  withdraw_claims(report);
  if (report.method == Method::exact) {
    report.method = Method::subsample;
    report.notes = {"Its gap takes a pass over all the rows; certify gives it."};
  }
  report.stop_reason = graver(report.stop_reason, rows.limit);
  report.notes.insert(report.notes.begin(),
                      fmt::format("Drew {} of the {} rows at random.", io::with_commas(count),
                                  io::with_commas(job.all_rows())));
  // A one-class model grows with its rows' weight.
  if (job.data.is_one_class()) scale(parts, ratio);
  return job.spread(std::move(parts));
}

ModelParts fit_last_resort(const Job& job, Method method, StopReason limit) {
  Piece piece = job.sample(std::min<Index>(job.piece_rows(), 20'000), true);
  ModelParts parts = job.fit(std::move(piece), {method, 0}, [&](const FitContext& context) {
    return fit_constant(context, method, limit);
  });
  withdraw_claims(parts.report);
  return parts;
}

}  // namespace mercer::shares

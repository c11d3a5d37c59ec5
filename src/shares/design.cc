#include <algorithm>
#include <cmath>

#include "methods/features.h"
#include "methods/landmarks.h"
#include "methods/nystrom.h"
#include "shares/methods.h"

namespace mercer::shares {
namespace {

/// The rows that the caller named as landmarks. Their places in it replace their numbers.
Piece named_rows(const Job& job, std::vector<Index>& rows) {
  std::vector<Index> rising = rows;
  std::ranges::sort(rising);
  const auto group_of = [&](Index row) {
    return std::ranges::binary_search(rising, job.data.first_row() + row) ? 0 : -1;
  };
  Meter unhurried;
  Piece piece = Deal(job.data, 1, group_of, {}, unhurried).collect([](Index) { return 0; });
  std::ranges::fill(piece.weights, 1.0);
  for (Index& row : rows) row = std::ranges::lower_bound(piece.rows, row) - piece.rows.begin();
  return piece;
}

/// Four candidates for each landmark that could be afforded.
Index candidate_count(const Job& job) {
  const auto by_memory = static_cast<Index>(std::sqrt(static_cast<double>(job.memory) / 20));
  const Index rank = std::max(std::min(job.limits.rank.value_or(by_memory), by_memory),
                              job.options.landmarks.points.rows());
  return std::min(std::max<Index>(4096, 5 * rank),
                  std::max(job.rows_within(0.1, 2, 600), 2 * rank));
}

Index width_of(const ModelParts& parts) {
  return parts.fourier ? parts.fourier->frequencies.rows() : parts.support_vectors.rows();
}

/// Empty if the limits would leave so few features that a sample of the rows does better.
std::optional<ModelParts> fit_all(const Job& job, Method method) {
  const TrainingData& data = job.data;
  Job::Terms terms{method, job.budget_left(), 0.97};
  terms.landmarks = job.options.landmarks;
  const bool is_given = has_landmarks(terms.landmarks);
  Piece piece = terms.landmarks.rows.empty() ? job.sample(candidate_count(job), true)
                                             : named_rows(job, terms.landmarks.rows);
  if (terms.evaluations) {
    const double share = static_cast<double>(data.rows()) / static_cast<double>(data.total_rows());
    *terms.evaluations =
        static_cast<Index>(share * (1 - 1e-12) * static_cast<double>(*terms.evaluations));
  }
  const bool is_state_counted = job.limits.memory_bytes && !job.allocator.spills;
  const Index state = is_state_counted ? 200 * data.rows() : 0;
  const Index free_bytes =
      job.memory - job.memory / 16 - piece.bytes() - 600 * piece.size() - state;
  const DesignRows rows(data, free_bytes, job.allocator);

  bool is_worthwhile = true;
  ModelParts parts = job.fit(std::move(piece), terms, [&](const FitContext& context) {
    const Index useful =
        std::min<Index>(job.limits.rank.value_or(32), job.allocator.spills ? 32 : 8);
    const DesignPlan plan(context, rows, [](Index) { return 0; });
    is_worthwhile =
        is_given || job.options.certified || agreed(job.comm, plan.most({useful})).size == useful;
    if (!is_worthwhile) return ModelParts{};
    return method == Method::nystrom ? fit_nystrom(context, rows) : fit_features(context, rows);
  });
  if (!is_worthwhile) return std::nullopt;
  if (parts.report.rows_used ==
      0) {  // It is the sample's constant, and perhaps another rank's doing.
    const bool is_cancelled = job.comm.any(job.meter.interruption() == StopReason::cancelled);
    const bool is_late = job.comm.any(parts.report.stop_reason == StopReason::time_limit);
    parts = fit_last_resort(job, method,
                            is_cancelled ? StopReason::cancelled
                            : is_late    ? StopReason::time_limit
                                         : parts.report.stop_reason);
  }
  return job.spread(job.comm.leads() ? std::optional(std::move(parts)) : std::nullopt);
}

}  // namespace

ModelParts fit_design(const Job& job, Method method) {
  // One pass over so many rows may outlast a deadline, so a sample's model is made sure of first.
  std::optional<ModelParts> first;
  if (job.limits.seconds && job.allocator.spills && !job.options.certified &&
      job.options.landmarks.rows.empty()) {
    first = fit_on_sample(job, method, job.limits.rank ? 0.5 : 1);
    if (is_interruption(first->report.stop_reason)) return std::move(*first);
  }
  std::optional<ModelParts> whole = fit_all(job, method);
  if (!first) return whole ? std::move(*whole) : fit_on_sample(job, method);
  if (!whole) return std::move(*first);
  if (width_of(*whole) >= width_of(*first) && whole->report.stop_reason != StopReason::time_limit) {
    return std::move(*whole);
  }
  first->report.stop_reason = whole->report.stop_reason;
  return std::move(*first);
}

}  // namespace mercer::shares

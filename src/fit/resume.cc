#include "fit/resume.h"

#include <algorithm>

#include "evaluate/held_out.h"
#include "methods/method.h"

namespace mercer {
namespace {

constexpr Index most_to_compare = 200;

/// Whether the job's start is a model that it could have made itself.
bool may_keep_start(const Job& job) {
  if (job.start == nullptr || job.options.certified) return false;
  const Method method = job.options.method;
  const bool has_lost_a_row = std::ranges::any_of(job.start->support, [&](Index place) {
    const Index row = place - job.rows.first_row();
    return row >= 0 && row < job.rows.rows() && !(job.rows.find_weight(row) > 0);
  });
  return !job.comm().any(has_lost_a_row) && job.start->problem == job.rows.problem() &&
         (method == Method::exact || spec_of(method).resumes) &&
         std::ssize(job.start->support) <= job.limits.rank.value_or(job.facts.rows);
}

bool has_learned_less(const ModelParts& model, const ModelParts& start) {
  if (model.report.stop_reason == StopReason::converged || is_trouble(model.report.stop_reason))
    return false;
  const bool spans_less =
      (start.report.method == Method::nystrom || model.report.method == Method::nystrom) &&
      model.support.size() < start.support.size();
  return spans_less || model.report.rows_used < start.report.rows_used;
}

/// Judged on as many rows as the limits allow. The start has the advantage, as it may have seen
/// them.
bool is_start_better(const Job& job, const ModelParts& model) {
  const Comm& comm = job.comm();
  const Index each = std::ssize(job.start->support) + std::ssize(model.support) + 1;
  const Index count =
      std::min(most_to_compare, job.left().evaluations.value_or(each * most_to_compare) / each) /
      comm.size();
  std::vector<Index> rows;
  for (Index k = 0; k < std::min(count, job.rows.rows()); ++k) {
    const Index row = k * job.rows.rows() / std::min(count, job.rows.rows());
    if (job.rows.find_weight(row) > 0) rows.push_back(row);
  }
  std::vector<HeldOut> earlier;
  std::vector<HeldOut> gains;
  try {
    const auto errors_of = [&](const ModelParts& parts) {
      return errors_at(Predictor(parts, job.bytes_to_predict(parts)), job.rows, rows, job.meter);
    };
    earlier = errors_of(*job.start);
    gains = errors_of(model);
    for (std::size_t k = 0; k < rows.size(); ++k)
      gains[k].error = earlier[k].error - gains[k].error;
  } catch (const Interrupted&) {  // There is no evidence.
  }
  // A start's classes have been checked on its support vectors, but nothing vouches for its
  // targets.
  const bool has_targets = !job.rows.classifies() && !job.rows.is_one_class();
  const ErrorEstimate gain = mean_error(job.rows, gains);
  constexpr Index fewest = 3;
  const bool is_worse =
      gain.rows < fewest
          ? has_targets
          : gain.mean > 2 * gain.standard_error ||
                (has_targets && gain.mean > 0.8 * mean_error(job.rows, earlier).mean);
  return !comm.any(is_worse);
}

}  // namespace

Index kept_to_compare(const Job& job) {
  const Index budget = job.left().evaluations.value_or(0);
  if (!may_keep_start(job)) return 0;
  const Index support = std::ssize(job.start->support);
  const Index remembered = job.options.memo != nullptr ? job.options.memo->entries() : 0;
  if (Gram::triangle_cost(support) - remembered <= budget) return 0;
  return std::min(budget / 2, 2 * support * most_to_compare);
}

void keep_better_of_start(const Job& job, Fitted& fitted) {
  if (!may_keep_start(job) || !has_learned_less(fitted, *job.start) ||
      !is_start_better(job, fitted))
    return;
  const Report& earlier = job.start->report;
  Fitted kept{job.rows.blank_model()};
  static_cast<Expansion&>(kept) = static_cast<const Expansion&>(*job.start);
  kept.prediction_tolerance = job.start->prediction_tolerance;
  kept.report = {.method = earlier.method,
                 .stop_reason = fitted.report.stop_reason,
                 .lower_bound = fitted.report.lower_bound,
                 .rows_used = earlier.rows_used,
                 .iterations = std::vector<Index>(job.rows.outputs())};
  kept.outcome = {.kept_start = true, .gap = {NoGap::takes_a_pass}};
  fitted = std::move(kept);
}

}  // namespace mercer

#include "methods/subsample.h"

#include <fmt/core.h>

#include <algorithm>

#include "compute/heap.h"
#include "io/text.h"
#include "methods/certify.h"
#include "methods/constant.h"

namespace mercer {

Subsampler::Subsampler(const FitContext& context)
    : context_(context), stages_(context), sampler_(context.set, context.options.seed) {
  const StopReason limit = reach().limit;
  const bool is_short = limit == StopReason::budget || limit == StopReason::memory_limit;
  if (is_short && context.limits.evaluations && !context.limits.seconds &&
      !context.options.certified && !context.set.is_closed_form() && !context.set.problem().nu &&
      context.footprint.can_retain(context.least_rows())) {
    start_pool();
  }
}

/// A model to go on from stands for the rows that it saw: its support vectors come first, and the
/// others of those rows last.
void Subsampler::start_pool() {
  std::vector<Index> order = sampler_.order();
  if (const ModelParts* start = context_.start) {
    std::vector<bool> is_support(context_.set.rows());
    for (const Index row : start->support) {
      if (row >= 0) is_support[row] = true;
    }
    const auto rest = std::stable_partition(order.begin(), order.end(),
                                            [&](Index row) { return is_support[row]; });
    if (start->report.method == Method::subsample) {
      passed_over_ = std::clamp<Index>(start->report.rows_used - (rest - order.begin()), 0,
                                       order.end() - rest);
    }
    std::rotate(rest, rest + passed_over_, order.end());
    first_batch_ = rest - order.begin();
  }
  pool_ = std::make_unique<Pool>(context_, std::move(order), [this](Index row, Index seen) {
    return sampler_.weight(row, seen + passed_over_);
  });
}

ModelParts* Subsampler::model() {
  if (best_) return &*best_;
  return pool_ && pool_->fit() ? &pool_->fit().value().model : nullptr;
}

void Subsampler::run(Meter& meter) {
  if (pool_) {
    run_pool(meter);
    if (limit_ != StopReason::memory_limit) return;
  }
  run_stages(meter);
}

void Subsampler::run_pool(Meter& meter) {
  if (pool_->seen() > 0 || pool_->start_from_memo(first_batch_, meter) ||
      pool_->add(std::max(first_batch_, pool_->next_batch()), meter)) {
    pool_->grow(meter);
  }
  const bool has_seen_all = pool_->has_seen_all() && pool_->limit() == StopReason::converged;
  limit_ = has_seen_all ? StopReason::budget : pool_->limit();
  if (ModelParts* pooled = model()) best_ = std::move(*pooled);
  pool_.reset();
  if (context_.limits.memory_bytes) return_free_memory();
  if (!best_) return;
  Report& report = best_->report;
  report.rows_used = std::min(report.rows_used + passed_over_, context_.all_rows());
  if (report.method == Method::exact) limit_ = StopReason::converged;
  // A solver that retains nothing computes the pool's entries about three times.
  stages_.record(
      {static_cast<double>(report.rows_used), 0, 3 * static_cast<double>(meter.spent()), false});

  // The rows that were passed over may have become support vectors since. Checking them all and
  // taking those in makes the model exact.
  const Index all = context_.all_rows();
  if (!has_seen_all || report.method == Method::exact ||
      meter.evaluations_left().value_or(0) < all * std::ssize(best_->support) ||
      context_.footprint.least(all) > context_.footprint.limit()) {
    return;
  }
  ExactFit exact = fit_exact(context_.with(meter), sampler_.take(all), {.start = &*best_});
  if (exact.bounds) {
    limit_ = exact.model.report.stop_reason;
    best_ = std::move(exact.model);
  }
}

void Subsampler::run_stages(Meter& meter) {
  const TrainingSet& set = context_.set;
  while (!best_ || best_->report.method != Method::exact ||
         is_interruption(best_->report.stop_reason)) {
    const Ceiling reach = stages_.reach(meter);
    const Index have = best_ ? best_->report.rows_used : 0;
    const bool is_all = reach.limit == StopReason::converged;
    // A stage that has just spent a limit makes it look tighter than it was.
    if (limit_ == StopReason::converged || reach.size > have) limit_ = reach.limit;
    if (reach.size < context_.least_rows() || (!is_all && 10 * reach.size < 11 * have)) return;

    const Index count = stages_.next_rows(reach.size, meter);
    const Index to_certify = is_all && count == reach.size ? have : count;
    Meter stage(meter, static_cast<Index>(stages_.certificate_cost(to_certify)),
                stages_.certificate_seconds(to_certify));
    const FitContext within = context_.with(stage);
    // Many outputs that share a deadline would all end far from their solutions.
    const bool may_stop_short =
        set.outputs() == 1 || set.is_ridge() || (!best_ && !context_.limits.seconds);
    const Expansion* start = count == context_.all_rows() ? context_.start : nullptr;
    ExactFit fit = fit_exact(within, sampler_.take(count),
                             {should_retain(within, count), may_stop_short, start});
    if (context_.limits.memory_bytes) return_free_memory();
    const Report& report = fit.model.report;
    if (is_interruption(report.stop_reason)) {
      limit_ = report.stop_reason;
      constexpr double nearly_solved = 0.1;
      if (best_ ? fit.relative_gap() < nearly_solved
                : may_stop_short && !fit.model.support.empty()) {
        best_ = std::move(fit.model);
      }
      return;
    }
    stages_.record({static_cast<double>(count), stage.seconds(), static_cast<double>(stage.spent()),
                    set.is_ridge() && std::ranges::max(report.iterations) <= 3});
    if (count < reach.size || is_all) limit_ = StopReason::converged;
    best_ = std::move(fit.model);
  }
}

ModelParts Subsampler::finish() {
  if (pool_) limit_ = graver(pool_->limit(), StopReason::budget);
  ModelParts* parts = model();
  if (parts == nullptr) return fit_constant(context_, Method::subsample, limit_);
  Report& report = parts->report;
  if (report.stop_reason == StopReason::converged || is_interruption(report.stop_reason)) {
    report.stop_reason = limit_;
  }
  if (report.method == Method::subsample) {
    report.notes.push_back(fmt::format("Fitted on a random {} of the {} rows.",
                                       io::with_commas(report.rows_used),
                                       io::with_commas(context_.all_rows())));
    certify_if_asked(context_, *parts);
  }
  return std::move(*parts);
}

ModelParts fit_subsample(const FitContext& context) {
  Subsampler subsampler(context);
  subsampler.run(context.meter);
  return subsampler.finish();
}

}  // namespace mercer

#include "methods/subsample.h"

#include <algorithm>

#include "compute/buffer.h"
#include "compute/heap.h"
#include "methods/constant.h"
#include "methods/reach.h"

namespace mercer {
namespace {

Growth::Rule growth_of_samples(const FitContext& context) {
  // Nothing is known at first of how long a callback takes.
  const Index first =
      std::max<Index>(context.oracle.is_expensive() ? 16 : 256, context.least_rows());
  return {.first = context.set.is_closed_form() ? context.all_rows() : first,
          .power = context.set.is_ridge() ? 2.3 : 2,
          .share = 0.85,
          .least_gain = 1.1};
}

}  // namespace

Subsampler::Subsampler(const FitContext& context)
    : context_(context),
      growth_(growth_of_samples(context)),
      sampler_(context.set, context.options.seed) {
  const StopReason limit = reach().limit;
  const bool is_short = limit == StopReason::budget || limit == StopReason::memory_limit;
  if (is_short && context.limits.evaluations && !context.limits.seconds &&
      !context.options.certified && !context.set.is_closed_form() && !context.set.problem().nu &&
      context.footprint.can_retain(context.least_rows())) {
    start_pool();
  }
}

/// A model to resume from stands for the rows that it saw: its support vectors come first, and the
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

Fitted* Subsampler::model() {
  if (best_) return &*best_;
  return pool_ && pool_->fit() ? &pool_->fit().value().model : nullptr;
}

void Subsampler::run(Meter& meter) {
  if (pool_) {
    run_pool(meter);
    if (limit_ != StopReason::memory_limit) return;
  }
  if (growth_.size() == context_.all_rows() && best_.value().report.method == Method::exact) return;
  growth_.run(
      meter, [&] { return ceiling(meter); },
      [&](Index count) { return solve_stage(count, meter); });
  limit_ = growth_.limit();
}

void Subsampler::run_pool(Meter& meter) {
  if (pool_->seen() > 0 || pool_->start_from_memo(first_batch_, meter) ||
      pool_->add(std::max(first_batch_, pool_->next_batch()), meter)) {
    pool_->grow(meter);
  }
  const bool has_seen_all = pool_->has_seen_all() && pool_->limit() == StopReason::converged;
  limit_ = has_seen_all ? StopReason::budget : pool_->limit();
  if (Fitted* pooled = model()) best_ = std::move(*pooled);
  pool_.reset();
  if (context_.limits.memory_bytes) return_free_memory();
  if (!best_) return;
  Report& report = best_->report;
  report.rows_used = std::min(report.rows_used + passed_over_, context_.all_rows());
  if (report.method == Method::exact) limit_ = StopReason::converged;
  // A solver that retains nothing computes the pool's entries about three times.
  stage_entries_ = 3 * to_double(meter.spent());
  growth_.record(report.rows_used, 0, limit_);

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

Ceiling Subsampler::ceiling(Meter& meter) const {
  const Footprint& footprint = context_.footprint;
  const Limits left = context_.with(meter).left();
  const auto reach_on = [&](std::optional<double> passes) {
    return reach_of_solve(footprint, left, context_.options, passes);
  };
  // With a model in hand it may gamble on a solve that retains nothing.
  const double have = to_double(growth_.size());
  Ceiling rows = reach_on(have > 0 ? std::optional(usual_passes(footprint.facts())) : std::nullopt);
  // Where that gains little, it allows twice the passes that the last stage took. A sparse solution
  // takes far less than one.
  if (to_double(rows.size) < 1.2 * have && stage_entries_ > 0 && !context_.set.is_ridge()) {
    const Ceiling sparse = reach_on(2 * stage_entries_ / (have * have));
    if (sparse.size > rows.size) rows = sparse;
  }
  if (left.seconds && context_.options.certified) {
    const auto is_timely = [&](Index n) {
      const Meter stage(meter, 0, certificate_seconds(n) / 0.85);
      return growth_.reach({n}, stage).size == n;
    };
    if (!is_timely(rows.size)) rows.cap(largest(rows.size, is_timely), StopReason::time_limit);
  }
  return rows.size < context_.least_rows() ? Ceiling{0, rows.limit} : rows;
}

double Subsampler::certificate_seconds(Index rows) const {
  return certificate_cost(context_.footprint.facts(), context_.options, rows) * stage_seconds_ /
         (1 + stage_entries_);
}

bool Subsampler::solve_stage(Index count, Meter& meter) {
  const TrainingSet& set = context_.set;
  const Facts& facts = context_.footprint.facts();
  // If it cannot finish all the rows, the model in hand is the one to certify.
  const Index to_certify = count == facts.whole_rows ? growth_.size() : count;
  Meter stage(meter, static_cast<Index>(certificate_cost(facts, context_.options, to_certify)),
              certificate_seconds(to_certify));
  const FitContext within = context_.with(stage);
  // Many outputs that share a deadline would all end far from their solutions.
  const bool may_stop_short =
      set.outputs() == 1 || set.is_ridge() || (!best_ && !context_.limits.seconds);
  const Expansion* start = count == context_.all_rows() ? context_.start : nullptr;
  ExactFit fit = fit_exact(within, sampler_.take(count),
                           {should_retain(within, count), may_stop_short, start});
  if (context_.limits.memory_bytes) return_free_memory();
  const StopReason stop = fit.model.report.stop_reason;
  if (is_interruption(stop)) {
    constexpr double nearly_solved = 0.1;
    if (best_ ? fit.relative_gap() < nearly_solved : may_stop_short && !fit.model.support.empty()) {
      best_ = std::move(fit.model);
    }
    throw Interrupted(stop);
  }
  stage_seconds_ = stage.seconds();
  stage_entries_ = to_double(stage.spent());
  if (set.is_ridge()) {
    const bool was_factored = std::ranges::max(fit.model.report.iterations) <= 3;
    growth_.set_power(was_factored ? 3 : growth_of_samples(context_).power);
  }
  best_ = std::move(fit.model);
  return count < context_.all_rows();
}

Fitted Subsampler::finish() {
  if (pool_) limit_ = graver(pool_->limit(), StopReason::budget);
  Fitted* fitted = model();
  if (fitted == nullptr) return fit_constant(context_, Method::subsample, limit_);
  Report& report = fitted->report;
  if (report.stop_reason == StopReason::converged || is_interruption(report.stop_reason)) {
    report.stop_reason = limit_;
  }
  return std::move(*fitted);
}

extern constexpr MethodSpec subsample_method{
    .serves_nu = true,
    .gives_way = MethodSpec::Exact::within_reach,
    .least_bytes = [](const Footprint& footprint,
                      const Options&) { return footprint.least(footprint.facts().least_rows()); },
    // A Pool that passes over settled rows sees more than this.
    .size =
        [](const Footprint& footprint, const Limits& limits, const Options& options) {
          const Ceiling rows =
              reach_of_solve(footprint, limits, options, usual_passes(footprint.facts()));
          return Sizes{rows, rows};
        },
    .cost = cost_of_solve,
    .worth = worth_of_solve,
    .fit =
        [](const FitContext& context, const Sizes&) {
          Subsampler subsampler(context);
          subsampler.run(context.meter);
          return subsampler.finish();
        },
    .takes_sample = [](const Options&) { return true; },
    .resumes = true};

}  // namespace mercer

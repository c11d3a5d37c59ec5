#include "methods/subsample.h"

#include <algorithm>

#include "compute/buffer.h"
#include "compute/heap.h"
#include "methods/constant.h"
#include "methods/reach.h"

namespace mercer {
namespace {

Growth::Rule growth_of_samples(const FitContext& context) {
  // Nothing is known at first of how long a callback takes, and no deadline can interrupt the work
  // of making rows ready for the tiles.
  const Index quick =
      context.oracle.is_expensive() ? 16 : context.footprint.facts().quickly_read(256);
  const Index first = std::max(quick, context.least_rows());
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
    if (start->report.method == Method::subsample || start->report.method == Method::exact) {
      passed_over_ = std::clamp<Index>(start->report.rows_used - (rest - order.begin()), 0,
                                       order.end() - rest);
    }
    std::rotate(rest, rest + passed_over_, order.end());
    first_batch_ = rest - order.begin();
  }
  pool_ = std::make_unique<Pool>(context_, std::move(order), [this](Index row, Index seen) {
    const Index count = std::min(seen + passed_over_, context_.all_rows());
    return stands_for(count) * sampler_.weight(row, count);
  });
}

/// The factor on the weights of a sample of that size.
double Subsampler::stands_for(Index count) const {
  return keeps_lambda_ ? to_double(context_.footprint.facts().whole_rows) / to_double(count) : 1;
}

void Subsampler::keep_lambda() {
  keeps_lambda_ = true;
  growth_ = Growth(growth_of_samples(context_));
}

void Subsampler::take(ExactFit fit, Index count) {
  Report& report = fit.model.report;
  report.rows_used = count;
  if (fit.bounds && report.method != Method::exact) {
    const double heavier = stands_for(count) * sampler_.overweight(count);
    state_partial_bound(context_, fit.bounds->lower / heavier, report);
  }
  if (keeps_lambda_ && report.method != Method::exact) {
    report.method = Method::average;
    report.dual_objectives.clear();
    fit.model.outcome.size = 1;
  }
  best_ = std::move(fit.model);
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
  close_pool(meter);
}

void Subsampler::close_pool(Meter& meter) {
  std::optional<ExactFit> fit = pool_->solve(meter);
  limit_ = pool_->limit() == StopReason::converged ? StopReason::budget : pool_->limit();
  pool_.reset();
  if (context_.limits.memory_bytes) return_free_memory();
  if (!fit) return;
  const Index seen = std::min(fit->model.report.rows_used + passed_over_, context_.all_rows());
  if (fit->model.report.method == Method::exact) limit_ = fit->model.report.stop_reason;
  take(std::move(*fit), seen);
  // A solver that retains nothing needs more than that, but a stage that overruns loses no model.
  stage_entries_ = 1.25 * to_double(meter.spent());
  growth_.record(seen, 0, context_.limits.memory_bytes ? limit_ : StopReason::budget);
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
  // Merely to set out on millions of class pairs would pass a deadline that they could never keep.
  const Index least = context_.least_rows();
  if (left.seconds && footprint.facts().has_tiny_pairs() &&
      cost_of_solve(footprint, least, least).seconds > 8 * *left.seconds) {
    rows.cap(0, StopReason::time_limit);
  }
  return rows.size < least ? Ceiling{0, rows.limit} : rows;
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
  Sample sample = sampler_.take(count);
  for (double& weight : sample.weights) weight *= stands_for(count);
  ExactFit fit = fit_exact(within, sample, {should_retain(within, count), may_stop_short, start});
  if (context_.limits.memory_bytes) return_free_memory();
  const StopReason stop = fit.model.report.stop_reason;
  if (is_interruption(stop)) {
    const bool is_better = best_ ? std::ssize(fit.unsolved) <= set.outputs() / 2
                                 : may_stop_short && !fit.model.support.empty();
    if (is_better && best_) fall_back(set, sample, *best_, fit);
    if (is_better) take(std::move(fit), count);
    throw Interrupted(stop);
  }
  stage_seconds_ = stage.seconds();
  stage_entries_ = to_double(stage.spent());
  if (set.is_ridge()) {
    const bool was_factored = std::ranges::max(fit.model.report.iterations) <= 3;
    growth_.set_power(was_factored ? 3 : growth_of_samples(context_).power);
  }
  take(std::move(fit), count);
  return count < context_.all_rows();
}

Fitted Subsampler::finish() {
  if (pool_) close_pool(context_.meter);
  if (limit_ == StopReason::memory_limit && !context_.limits.memory_bytes)
    limit_ = any_limit(context_.limits);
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

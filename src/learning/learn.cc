#include "learning/learn.h"

#include <fmt/core.h>
#include <mercer/errors.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "compute/dense.h"
#include "compute/parallel.h"
#include "compute/resources.h"
#include "gram/points.h"
#include "kernels/kernels.h"
#include "learning/batches.h"
#include "learning/descent.h"
#include "learning/gradient.h"
#include "learning/start.h"
#include "losses/loss.h"
#include "training/limits.h"

namespace mercer {
namespace learning {
namespace {

constexpr Index batches_per_step = 2;
/// Neighbours are found for this many steps at once, as the kernel changes slowly.
constexpr Index steps_per_draw = 10;
constexpr double first_alpha = 0.03;
constexpr Index least_batch = 16;
constexpr Index most_batch = 4096;
/// Neighbours come from this many rows at the most, and the first kernel from fewer.
constexpr Index most_pooled = 1 << 15;
constexpr Index most_sampled = 1 << 13;
/// A limit makes the batches smaller before it leaves fewer steps than this.
constexpr Index enough_steps = 40;

/// The most columns or features of any factor that is learned.
Index check_request(const Kernel& start, const LearningOptions& options, Index columns) {
  check_kernel(start);
  if (!has_formula(start) || !is_semidefinite(start)) {
    throw std::invalid_argument(
        fmt::format("this {} kernel cannot be learned: only built-in, positive semi-definite "
                    "kernels with a formula can",
                    name(start)));
  }
  if (options.pieces < 0 || options.steps < 0)
    throw std::invalid_argument("the pieces and the steps must be at least 0");
  if (options.batch < least_batch || options.batch > most_batch) {
    throw std::invalid_argument(fmt::format("a batch has from {} to {} rows, not {}", least_batch,
                                            most_batch, options.batch));
  }
  Index widest = 1;
  const Composite composite = as_composite(start);
  for (const Factor& factor : composite.factors()) {
    const Index own = factor.columns.empty() ? columns : std::ssize(factor.columns);
    if (is_learned(factor)) widest = std::max({widest, own, std::ssize(factor.map)});
  }
  if (widest > most_columns_to_learn) {
    throw std::invalid_argument(fmt::format(
        "a kernel can be learned on up to {} columns, not {}: choose some, or reduce them",
        most_columns_to_learn, widest));
  }
  return widest;
}

/// Up to that many of the rows that have weight, in a random order.
std::vector<Index> draw_pool(const Rows& rows, Index most, std::uint64_t seed) {
  Random random(~seed);
  std::vector<Index> pool;
  for (Index row = 0, seen = 0; row < rows.rows(); ++row) {
    if (!(rows.find_weight(row) > 0)) continue;
    const Index place = random.below(++seen);
    if (seen <= most) pool.push_back(place + 1 < seen ? pool[place] : row);
    if (place < most) pool[place] = row;
  }
  return pool;
}

class Learner {
 public:
  Learner(const Rows& rows, const Parameters& parameters, Batches& batches,
          const LearningOptions& options, Meter& meter)
      : rows_(rows), parameters_(parameters), batches_(batches), options_(options), meter_(meter) {}

  LearnedKernel run() {
    const Index per_step = batches_.are_all_alike() ? 1 : batches_per_step;
    const Index affordable = meter_.evaluations_left().value_or(std::numeric_limits<Index>::max()) /
                             (per_step * batches_.cost());
    // With fewer rows, nothing is left to learn from beside the intercept.
    const Index wanted = rows_.total_weighted() < 3 ? 0 : options_.steps;
    const Index steps = std::min(wanted, affordable);
    LearnedKernel result;
    if (steps < wanted) result.stop_reason = StopReason::budget;
    const double first_second = meter_.seconds();
    const double seconds = meter_.seconds_left().value_or(infinity);
    try {
      std::vector<std::vector<Index>> drawn;
      for (; result.steps < steps; ++result.steps) {
        const double progress = std::max(to_double(result.steps) / to_double(steps),
                                         (meter_.seconds() - first_second) / seconds);
        meter_.check();
        meter_.set_progress(progress);
        const Composite kernel = parameters_.kernel(descent_.numbers());
        if (drawn.empty()) {
          drawn = batches_.draw(per_step * std::min(steps_per_draw, steps - result.steps), kernel,
                                meter_);
        }
        take_step(kernel, std::span(drawn).last(per_step), std::min(progress, 1.0));
        drawn.resize(drawn.size() - per_step);
      }
    } catch (const Interrupted& interrupted) {
      if (interrupted.reason == StopReason::cancelled) throw Cancelled();
      result.stop_reason = interrupted.reason;
    }
    finish(result);
    return result;
  }

 private:
  void take_step(const Composite& kernel, std::span<std::vector<Index>> drawn, double progress) {
    const double alpha = parameters_.alpha(descent_.numbers());
    std::vector<Gradient> gradients(drawn.size());
    parallel_for(std::ssize(drawn), 1, [&](Index b, Index) {
      gradients[b] = gradient_on(batches_.batch(std::move(drawn[b])), rows_.x(), options_.criterion,
                                 parameters_, kernel, alpha, meter_);
    });
    std::vector<double> mean(parameters_.size());
    double loss = 0;
    const double share = 1 / to_double(std::ssize(drawn));
    for (const Gradient& gradient : gradients) {
      loss += share * gradient.loss;
      add_scaled(mean.data(), share, gradient.by_number.data(), parameters_.size());
    }
    if (!std::isfinite(loss + dot(mean.data(), mean.data(), parameters_.size()))) {
      descent_.raise_alpha();
      return;
    }
    if (options_.criterion == Criterion::leave_one_out) {
      // The logarithm of a mean squared error is on the scale of a likelihood.
      usual_loss_ = std::lerp(usual_loss_, loss, std::max(0.1, 1 / ++losses_));
      for (double& slope : mean) slope /= usual_loss_ + 1e-12;
    }
    descent_.step(mean, progress);
  }

  /// Only the ratios of the weights and alpha matter, and the weights are made to add up to 1.
  void finish(LearnedKernel& result) const {
    const Composite kernel = parameters_.kernel(descent_.numbers());
    std::vector<Term> terms = kernel.terms();
    double total = 0;
    for (const Term& term : terms) total += term.weight;
    if (total == 0) total = 1;
    for (Term& term : terms) term.weight /= total;
    result.kernel = Composite(kernel.factors(), std::move(terms));
    result.alpha = parameters_.alpha(descent_.numbers()) / total * batches_.mean_weight();
    if (losses_ > 0) result.batch_error = std::sqrt(usual_loss_);
    result.kernel_evaluations = meter_.spent();
  }

  const Rows& rows_;
  const Parameters& parameters_;
  Batches& batches_;
  const LearningOptions& options_;
  Meter& meter_;
  Descent descent_{parameters_.kinds(), rows_.total_weighted()};
  double usual_loss_ = 0;
  double losses_ = 0;
};

}  // namespace

LearnedKernel learn(const Rows& rows, const Kernel& given, const LearningOptions& options,
                    const Limits& limits, Meter& meter) {
  const MatrixView& x = rows.x();
  const Index widest = check_request(given, options, x.columns());
  const Index memory = limits.memory_bytes.value_or(std::min(Index{1} << 29, usable_memory() / 2));
  const auto factors = std::ssize(as_composite(given).factors());
  const Index per_pooled = 8 * ((widest + 8) * factors + batches_per_step * steps_per_draw + 8);
  Index pooled = std::min(most_pooled, memory / 2 / per_pooled);
  Index batch = options.batch;
  if (limits.evaluations) {
    const double each =
        to_double(*limits.evaluations) /
        to_double(batches_per_step * std::clamp<Index>(options.steps, 1, enough_steps));
    batch = std::clamp(static_cast<Index>(std::sqrt(0.75 * each)), least_batch, batch);
    pooled = std::min(pooled, std::max(4 * batch, static_cast<Index>(each / 8)));
  }
  const std::vector<Index> pool = draw_pool(rows, std::max(pooled, least_batch), options.seed);
  const Indices sample = Indices(pool).first(
      std::min<Index>({std::ssize(pool), most_sampled,
                       std::max(least_batch, memory / 8 / DenseMatrix::bytes(1, widest))}));

  const Composite start = starting_kernel(given, x, sample, options.pieces);
  const auto bytes_for = [&](Index size) {
    return batches_per_step * bytes_of_gradient(start, size) + 16 * size * rows.outputs_per_row();
  };
  while (batch > least_batch && bytes_for(batch) > memory / 2)
    batch = std::max(least_batch, batch * 7 / 8);
  if (bytes_for(batch) > memory / 2) {
    throw MemoryLimitError(fmt::format(
        "a memory limit of {} bytes is too small: learning this kernel needs at least {}", memory,
        2 * bytes_for(batch)));
  }
  const Parameters parameters(start, first_alpha, x, sample);
  Batches batches(rows, pool, batch, options.seed);
  meter.set_stage("learning the kernel");
  return Learner(rows, parameters, batches, options, meter).run();
}

}  // namespace learning

LearnedKernel learn_kernel(const MatrixView& x, const Targets& y, const Kernel& start,
                           const LearningOptions& options, const Limits& limits,
                           const Execution& execution) {
  check_options(limits);
  const Problem problem{.kernel = start,
                        .loss = Squared{},
                        .task = options.classifies ? Task::classify : Task::regress};
  LearnedKernel result;
  with_threads(execution.threads, [&] {
    Meter meter(limits, execution);
    result = learning::learn({x, y, problem}, start, options, limits, meter);
  });
  return result;
}

}  // namespace mercer

#include "methods/pool.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "compute/dense.h"
#include "compute/heap.h"
#include "compute/parallel.h"
#include "model/layout.h"
#include "training/sampler.h"

namespace mercer {
namespace {

/// Small triangles are cut finely, as the squares along their diagonals would be much of them.
Index step_for(bool is_expensive, Index rows) {
  if (rows > 1024) return Gram::triangle_step;
  return is_expensive ? std::clamp<Index>(rows / 3, 8, Gram::triangle_step) : 1 + rows / 64;
}

/// Calls remake(i) for each kernel row of a matrix that changes size, which replaces the kernel
/// row's memory. One thread's heap cannot use what is freed in another's. So where the two sizes
/// together would strain the limit, that is given back along the way.
template <class Remake>
void remake_kernel_rows(Index old_size, Index size, const Footprint& footprint, Remake&& remake) {
  const Index larger = std::max(old_size, size);
  const bool is_tight = old_size > 0 && 20 * larger * larger > footprint.limit();
  const Index at_once = is_tight ? std::max<Index>(256, size / 16) : size;
  for (Index first = 0; first < size; first += at_once) {
    parallel_for(std::min(at_once, size - first), grain_for(size), [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) remake(first + i);
    });
    if (size > at_once) return_free_memory();
  }
}

}  // namespace

/// One batch, from its first entries to its place in the pool's matrix.
class Pool::Intake {
 public:
  Intake(Pool& pool, Indices batch, Meter& meter)
      : pool_(pool),
        batch_(batch),
        meter_(meter),
        size_(std::ssize(pool.rows_)),
        support_(pool.fit_ ? std::ssize(pool.fit_->model.support) : 0),
        gram_(operator_on_both()) {}

  /// Screens as many of the rows as could all be paid for if they joined. Returns how many.
  Index screen() {
    Index done = 0;
    while (done < std::ssize(batch_)) {
      const Index joined = std::ssize(joiners_);
      Ceiling chunk{std::ssize(batch_) - done};
      chunk.cap(pool_.capacity_.size - size_ - joined, pool_.capacity_.limit);
      if (const auto left = meter_.evaluations_left()) {
        const auto fits = [&](Index more) {
          return more * support_ + (joined + more) * (size_ - support_) +
                     cost(pool_.context_.oracle.is_expensive(), joined + more) <=
                 *left;
        };
        if (!fits(chunk.size)) chunk.cap(largest(chunk.size, fits), StopReason::budget);
      }
      // The last few rows are not worth a block each.
      if (chunk.limit != StopReason::converged && chunk.size <= (pool_.seen_ + done) / 128) {
        pool_.limit_ = chunk.limit;
        break;
      }
      screen_chunk(done, chunk.size);
      done += chunk.size;
    }
    return done;
  }

  /// Computes the rest of the joiners' entries, and adds them to the pool.
  void join() {
    StoredMatrix& matrix = *pool_.matrix_;
    const Index total = size_ + std::ssize(joiners_);
    remake_kernel_rows(size_, total, pool_.context_.footprint, [&](Index i) {
      if (i % 64 == 0) meter_.check();
      matrix.kernel_rows[i].reserve(total);
      matrix.kernel_rows[i].resize(total);
    });
    const std::vector<Index> pooled = all_indices(size_);
    gram_.block<double>(joiners_, Indices(pooled).subspan(support_),
                        new_kernel_rows(size_, support_));
    gram_.view(joiners_, meter_)
        .lower_triangle(new_kernel_rows(size_, size_),
                        step_for(pool_.context_.oracle.is_expensive(), total - size_));
    matrix.mirror(size_, meter_);
    for (const Index k : joiners_) {
      pool_.rows_.push_back(batch_[k - size_]);
      matrix.roundings.push_back(gram_.rounding(k, Precision::float64));
      matrix.magnitudes.push_back(gram_.magnitude(k));
    }
  }

  /// Screens those rows of the batch, whatever they may come to cost.
  void screen_chunk(Index first, Index count) {
    auto& kernel_rows = pool_.matrix_->kernel_rows;
    const Index held = std::ssize(kernel_rows);
    std::vector<Index> places(count);
    std::iota(places.begin(), places.end(), size_ + first);
    kernel_rows.resize(held + count, std::vector<double>(support_));
    if (!pool_.fit_) {
      joiners_.insert(joiners_.end(), places.begin(), places.end());
      return;
    }
    gram_.block<double>(places, all_indices(support_), new_kernel_rows(held, 0));
    std::vector<HeldOut> errors(count);
    std::vector<char> is_settled(count);
    parallel_for(count, grain_for(support_), [&](Index begin, Index end) {
      for (Index k = begin; k < end; ++k) {
        const Index row = batch_[first + k];
        const std::vector<double> values =
            pool_.own_outputs(pool_.fit_.value().model, row, kernel_rows[held + k].data());
        errors[k] = {row, pool_.judge_.error(row, values)};
        is_settled[k] = pool_.judge_.is_settled(row, values) ? 1 : 0;
      }
    });
    pool_.held_out_.insert(pool_.held_out_.end(), errors.begin(), errors.end());
    for (Index k = 0; k < count; ++k) {
      if (is_settled[k] != 0) continue;
      kernel_rows[size_ + std::ssize(joiners_)].swap(kernel_rows[held + k]);
      joiners_.push_back(places[k]);
    }
    kernel_rows.resize(size_ + joiners_.size());
  }

 private:
  [[nodiscard]] Gram operator_on_both() const {
    std::vector<Index> rows = pool_.rows_;
    rows.insert(rows.end(), batch_.begin(), batch_.end());
    return pool_.context_.oracle.gram(std::move(rows), meter_);
  }

  [[nodiscard]] std::vector<double*> new_kernel_rows(Index first, Index column) const {
    std::vector<double*> result;
    auto& kernel_rows = pool_.matrix_->kernel_rows;
    for (Index i = first; i < std::ssize(kernel_rows); ++i)
      result.push_back(kernel_rows[i].data() + column);
    return result;
  }

  Pool& pool_;
  Indices batch_;
  Meter& meter_;
  Index size_;
  Index support_;
  Gram gram_;  ///< Of the pool, and then the batch.
  std::vector<Index> joiners_;
};

Pool::Pool(const FitContext& context, std::vector<Index> order, Weigher weigher)
    : context_(context),
      order_(std::move(order)),
      weigher_(std::move(weigher)),
      judge_(context.set),
      capacity_{std::ssize(order_)} {
  capacity_.cap(largest(capacity_.size, [&](Index n) { return context.footprint.can_retain(n); }),
                StopReason::memory_limit);
  capacity_.cap(context.limits.rank, StopReason::rank);
}

Index Pool::cost(bool is_expensive, Index rows) {
  // A bound that rises with the rows, which the exact count, with its changes of step, does not.
  return rows * (rows + std::min(rows, step_for(is_expensive, rows))) / 2;
}

/// A part of the rows need not hold every class.
Index Pool::least_rows() const {
  return std::ssize(order_) == context_.all_rows() ? context_.least_rows() : 2;
}

Index Pool::next_batch() const {
  if (!judge_.can_settle()) return std::ssize(order_);
  const bool is_expensive = context_.oracle.is_expensive();
  const Index first =
      std::max<Index>(least_rows(), is_expensive || std::ssize(order_) > 2000 ? 128 : 32);
  return std::max(first - seen_, is_expensive ? seen_ : seen_ / 2);
}

void Pool::grow(Meter& meter) {
  while (!has_seen_all() && add(next_batch(), meter)) {
  }
}

bool Pool::add(Index count, Meter& meter) {
  const Indices batch = Indices(order_).subspan(seen_, std::min(count, std::ssize(order_) - seen_));
  limit_ = StopReason::converged;
  held_out_.clear();
  try {
    meter.check();
    meter.set_stage("computing the kernel");
    if (fit_) rearrange();
    const std::size_t before = rows_.size();
    Intake intake(*this, batch, meter);
    const Index taken = intake.screen();
    if (fit_ || taken >= std::min(least_rows(), std::ssize(batch))) {
      intake.join();
      seen_ += taken;
    }
    if (rows_.size() > before) solve(meter);
    if (fit_) fit_->model.report.rows_used = seen_;
  } catch (const Interrupted& interruption) {
    limit_ = interruption.reason;
  }
  matrix_->kernel_rows.resize(rows_.size());  // Without those of rows that did not get to join.
  return limit_ == StopReason::converged;
}

bool Pool::start_from_memo(Index count, Meter& meter) {
  if (context_.options.memo == nullptr || count < least_rows() || count > capacity_.size)
    return false;
  try {
    Meter nothing(meter, Meter::Allowance{0});
    Intake intake(*this, Indices(order_).first(count), nothing);
    intake.screen_chunk(0, count);
    intake.join();
  } catch (const Interrupted&) {
    *matrix_ = {};
    return false;
  }
  seen_ = count;
  solve(meter);
  return fit_.has_value();
}

void Pool::judge_next(Index count, Meter& meter) {
  held_out_.clear();
  if (!fit_) return;
  rearrange();
  Intake(*this, Indices(order_).subspan(seen_, count), meter).screen();
  matrix_->kernel_rows.resize(rows_.size());
}

std::vector<double> Pool::own_outputs(const Expansion& model, Index row,
                                      const double* kernel_row) const {
  const TrainingSet& set = context_.set;
  const Layout layout(model);
  const Index own = set.class_of(row);
  std::vector<double> values(layout.height());
  const auto part = [&](const Group& group, Index r) {
    return dot(kernel_row + group.begin,
               model.coefficients.data() + r * layout.size() + group.begin,
               group.end - group.begin);
  };
  for (const Group& group : layout.groups()) {
    if (group.number != own) {
      values[coefficient_row(own, group.number)] += part(group, coefficient_row(group.number, own));
      continue;
    }
    for (Index r = 0; r < layout.height(); ++r) {
      values[r] += part(group, r) + model.intercepts[set.output_of(own, r)];
    }
  }
  return values;
}

/// Puts the support vectors first, and lets go of the other rows that have become settled.
void Pool::rearrange() {
  std::unordered_map<Index, Index> others;
  for (Index k = 0; k < std::ssize(rows_); ++k) others.emplace(rows_[k], k);
  std::vector<Index> kept;
  for (const Index row : fit_.value().model.support) kept.push_back(others.extract(row).mapped());
  const std::vector<Index> support = kept;
  StoredMatrix& matrix = *matrix_;
  for (Index k = 0; k < std::ssize(rows_); ++k) {
    if (!others.contains(rows_[k])) continue;
    const std::vector<double> kernel_row = gather(matrix.kernel_rows[k], support);
    if (!judge_.is_settled(rows_[k], own_outputs(fit_->model, rows_[k], kernel_row.data())))
      kept.push_back(k);
  }

  std::vector<std::vector<double>> kernel_rows(kept.size());
  remake_kernel_rows(matrix.size(), std::ssize(kept), context_.footprint, [&](Index k) {
    kernel_rows[k] = gather(std::exchange(matrix.kernel_rows[kept[k]], {}), kept);
  });
  matrix = {std::move(kernel_rows), gather(matrix.roundings, kept),
            gather(matrix.magnitudes, kept)};
  rows_ = gather(rows_, kept);
}

std::vector<Index> Pool::places_of(Indices rows) const {
  std::unordered_map<Index, Index> place_of;
  for (Index k = 0; k < std::ssize(rows_); ++k) place_of.emplace(rows_[k], k);
  std::vector<Index> places;
  for (const Index row : rows) places.push_back(place_of.at(row));
  return places;
}

ExactFit Pool::solve_on(Indices rows, double factor, const Expansion* start, Meter& meter) const {
  const Examples examples(context_.set, weighted_sample(rows, [&](Index row) {
                            return factor * weigher_(row, seen_);
                          }));
  Gram own = gram(meter).view(places_of(examples.rows()), meter);
  return solve_examples(context_.with(meter), examples, own, {true, true, start});
}

std::vector<HeldOut> Pool::cross_validate(Index rows_stood_for, Meter& meter) const {
  constexpr Index folds = 3;
  constexpr Index most_rows = 900;
  const Index step = ceil_div(std::ssize(rows_), most_rows);
  const double factor =
      static_cast<double>(rows_stood_for * step * folds) / static_cast<double>(seen_ * (folds - 1));
  std::vector<HeldOut> held_out;
  for (Index fold = 0; fold < folds; ++fold) {
    std::vector<Index> fitted;
    std::vector<Index> judged;
    for (Index k = 0; k < std::ssize(rows_); k += step) {
      if (k / step % folds == fold) {
        judged.push_back(k);
      } else {
        fitted.push_back(rows_[k]);
      }
    }
    const Fitted model = solve_on(fitted, factor, nullptr, meter).model;
    meter.check();
    const std::vector<Index> support = places_of(model.support);
    for (const Index k : judged) {
      const std::vector<double> kernel_row = gather(matrix_->kernel_rows[k], support);
      held_out.push_back(
          {rows_[k], judge_.error(rows_[k], own_outputs(model, rows_[k], kernel_row.data()))});
    }
  }
  return held_out;
}

void Pool::solve(Meter& meter) {
  ExactFit next = solve_on(rows_, 1, fit_ ? &fit_->model : context_.start, meter);
  const StopReason stop = next.model.report.stop_reason;
  if (is_interruption(stop)) limit_ = stop;
  if (!is_interruption(stop) || (!fit_ && !next.model.support.empty())) fit_ = std::move(next);
}

}  // namespace mercer

#include "methods/pool.h"

#include <algorithm>
#include <cmath>

#include "model/problem.h"
#include "solvers/box_plan.h"
#include "training/sampler.h"

namespace mercer {
namespace {

/// Small triangles are cut finely, as the squares along their diagonals would be much of them.
Index step_for(bool is_expensive, Index rows) {
  if (rows > 1024) return Gram::triangle_step;
  return is_expensive ? std::clamp<Index>(rows / 3, 8, Gram::triangle_step) : 1 + rows / 32;
}

}  // namespace

Pool::Pool(const FitContext& context, std::vector<Index> order, Weigher weigher)
    : context_(context),
      order_(std::move(order)),
      weigher_(std::move(weigher)),
      judge_(context.set),
      capacity_{std::ssize(order_)} {
  capacity_.cap(context.limits.rank, StopReason::rank);
  if (const auto left = context.meter.evaluations_left()) {
    const Index remembered = context.start != nullptr ? std::ssize(context.start->support) : 0;
    capacity_.cap(remembered + static_cast<Index>(std::sqrt(2 * to_double(*left))) + 1,
                  StopReason::budget);
  }
}

Index Pool::cost(bool is_expensive, Index rows) {
  // A bound that rises with the rows, which the exact count, with its changes of step, does not.
  return rows * (rows + std::min(rows, step_for(is_expensive, rows))) / 2;
}

/// A part of the rows need not hold every class.
Index Pool::least_rows() const {
  return std::ssize(order_) == context_.all_rows() ? context_.least_rows() : 2;
}

/// One that has at least that many of the first rows.
Gram Pool::operator_on(Index rows, Meter& meter) {
  if (!operator_ || operator_->size() < rows) {
    const Index all = std::ssize(order_);
    const Index size = all <= 3 * capacity_.size ? all : std::min(all, 3 * rows);
    operator_.reset();
    operator_ = context_.oracle.gram({order_.begin(), order_.begin() + size}, context_.meter, 0);
    if (!matrix_) make_room(enough_precision(*operator_));
    if (matrix_->traits().fastest == Precision::float32) {
      const Index spare = context_.footprint.for_solvers(capacity_.size, false) -
                          StoredMatrix::bytes(capacity_.size, Precision::float32);
      operator_->speed_up(std::clamp<Index>(spare / 4, 0, most_to_speed_up), false);
    }
  }
  // Rows that come later may be of a range that float32 cannot hold.
  if (operator_->traits().fastest > matrix_->traits().fastest) {
    throw Interrupted(StopReason::memory_limit);
  }
  return operator_->view(all_indices(rows), meter);
}

/// Stored entries cannot be computed again where their rounding turns out to matter. So float32
/// must leave the values nearly right even if every coefficient is at its bound.
Precision Pool::enough_precision(const Gram& gram) const {
  const TrainingSet& set = context_.set;
  if (context_.options.float64 || set.is_ridge() || gram.traits().fastest != Precision::float32) {
    return Precision::float64;
  }
  double term = 0;
  double spread = set.classifies() ? 2 : 0;
  for (Index k = 0; k < std::min<Index>(gram.size(), 128); ++k) {
    const auto [relative, absolute] = gram.rounding(k, Precision::float32);
    const double magnitude = gram.magnitude(k);
    term = std::max(
        term, (relative * magnitude + absolute) * magnitude * weigher_(order_[k], capacity_.size));
    if (set.classifies()) continue;
    spread = std::max(spread, std::abs(set.targets(order_[k])[0] - set.targets(order_[0])[0]));
  }
  const double error = cost_of(set.problem(), set.rows(), 0) * term * std::sqrt(capacity_.size);
  return error < 0.02 * spread ? Precision::float32 : Precision::float64;
}

void Pool::make_room(Precision precision) {
  capacity_.cap(
      largest(capacity_.size, [&](Index n) { return context_.footprint.can_retain(n, precision); }),
      StopReason::memory_limit);
  matrix_ = StoredMatrix::with_room(capacity_.size, precision);
}

Footprint Pool::beside_matrix() const {
  return context_.footprint.divided(1, matrix_->touched_bytes() + operator_->held_bytes());
}

Sample Pool::sample() const {
  Sample sample{gather(order_, matrix_->members())};
  for (const Index row : sample.rows) sample.weights.push_back(weigher_(row, seen_));
  return sample;
}

/// Then it puts the support vectors first, and lets go of the other rows that have become settled.
void Pool::solve_roughly(Meter& meter) {
  if (solved_ == seen_) return;
  const Footprint footprint = beside_matrix();
  model_ = RoughModel(context_.with(meter).with(footprint), sample(), gram(meter),
                      model_ ? &model_->expansion : context_.start);
  matrix_->keep(model_->places);
  solved_ = seen_;
}

Index Pool::next_batch() const {
  if (!judge_.can_settle()) return std::ssize(order_);
  // Each batch costs a solve for every pair of classes, and one with few rows settles none.
  const Index first = std::max<Index>(
      12 * context_.set.class_count(),
      context_.oracle.is_expensive() || std::ssize(order_) > 600 ? 128 : std::ssize(order_) / 5);
  // Where nearly every row joins, smaller batches would save no entry.
  const bool is_dense = held_out_.size() >= 64 && 10 * joined_ > 9 * std::ssize(held_out_);
  const Index batch = std::max(first - seen_, is_dense ? 3 * seen_ : seen_ * 2 / 3);
  return seen_ + batch + batch / 2 >= std::ssize(order_) ? std::ssize(order_) : batch;
}

void Pool::grow(Meter& meter) {
  while (!has_seen_all() && add(next_batch(), meter)) {
  }
}

/// As many further rows as could all be paid for, and held, if they joined.
Ceiling Pool::affordable(Index wanted, const Meter& meter) const {
  const Index size = matrix_ ? matrix_->size() : 0;
  const Index waiting = matrix_ ? matrix_->waiting() : 0;
  Ceiling rows{wanted};
  rows.cap(capacity_.size - size - waiting, capacity_.limit);
  if (const auto left = meter.evaluations_left()) {
    const auto fits = [&](Index more) {
      return more * support() + (waiting + more) * (size - support()) +
                 cost(context_.oracle.is_expensive(), waiting + more) <=
             *left;
    };
    if (!fits(rows.size)) rows.cap(largest(rows.size, fits), StopReason::budget);
  }
  return rows;
}

/// Offers the matrix up to that many of the next rows, and returns how many.
Index Pool::screen(Index count, Meter& meter) {
  const Judge scorer(context_.set, judged_loss(context_.set.problem()));
  Index done = 0;
  while (done < count) {
    Gram gram =
        operator_on(seen_ + done + std::max<Index>(1, affordable(count - done, meter).size), meter);
    const Ceiling chunk = affordable(count - done, meter);
    // The last few rows are not worth a block each.
    if (chunk.limit != StopReason::converged && chunk.size <= (seen_ + done) / 128) {
      limit_ = chunk.limit;
      break;
    }
    const Index first = seen_ + done;
    // A pair of classes reads its entries fastest where they lie side by side.
    std::vector<Index> places = indices_between(first, first + chunk.size);
    std::ranges::stable_sort(places, {}, [&](Index k) { return context_.set.class_of(order_[k]); });
    std::vector<HeldOut> errors(model_ ? chunk.size : 0);
    const auto is_unsettled = [&](Index k, const double* entries) {
      const Index row = order_[places[k]];
      const std::vector<double> values = model_.value().outputs(context_.set, row, entries);
      errors[k] = {row, scorer.error(row, values)};
      return !judge_.is_settled(row, values);
    };
    matrix_->offer(gram, places, support(), model_ ? StoredMatrix::Screen(is_unsettled) : nullptr);
    held_out_.insert(held_out_.end(), errors.begin(), errors.end());
    done += chunk.size;
  }
  return done;
}

void Pool::admit(Meter& meter) {
  Gram gram = operator_on(operator_.value().size(), meter);
  joined_ = matrix_->waiting();
  matrix_->admit(gram, support(), step_for(context_.oracle.is_expensive(), matrix_->waiting()));
}

bool Pool::add(Index count, Meter& meter) {
  count = std::min(count, std::ssize(order_) - seen_);
  limit_ = StopReason::converged;
  held_out_.clear();
  try {
    meter.check();
    solve_roughly(meter);
    meter.set_stage("computing the kernel");
    const Index taken = screen(count, meter);
    if (taken > 0 && (seen_ > 0 || taken >= std::min(least_rows(), count))) {
      admit(meter);
      seen_ += taken;
    }
  } catch (const Interrupted& interruption) {
    limit_ = interruption.reason;
  }
  if (matrix_) matrix_->dismiss();
  return limit_ == StopReason::converged;
}

bool Pool::start_from_memo(Index count, Meter& meter) {
  if (context_.options.memo == nullptr || count < least_rows()) return false;
  try {
    Meter nothing(meter, Meter::Allowance{0});
    Gram gram = operator_on(count, nothing);
    if (count > capacity_.size) return false;
    matrix_->offer(gram, all_indices(count), 0, {});
    admit(nothing);
    seen_ = count;
  } catch (const Interrupted&) {
    if (matrix_) matrix_->dismiss();
  }
  return seen_ > 0;
}

void Pool::judge_next(Index count, Meter& meter) {
  held_out_.clear();
  if (seen_ == 0) return;
  solve_roughly(meter);
  std::ignore = screen(count, meter);
  matrix_->dismiss();
}

std::optional<ExactFit> Pool::solve(Meter& meter, double looseness) {
  if (seen_ == 0) return std::nullopt;
  const std::vector<Index> rows = gather(order_, matrix_->members());
  const Examples examples(context_.set,
                          weighted_sample(rows, [&](Index row) { return weigher_(row, seen_); }));
  std::vector<Index> places(examples.size());
  const std::vector<Index> found = examples.find(rows);
  for (Index k = 0; k < std::ssize(rows); ++k) places[found[k]] = k;
  Gram own = gram(meter).view(places, meter);
  const Footprint footprint = beside_matrix();
  const Expansion* start = model_ ? &model_->expansion : context_.start;
  ExactFit fit = solve_examples(context_.with(meter).with(footprint), examples, own,
                                {.start = start, .looseness = examples.is_whole() ? 1 : looseness});
  Report& report = fit.model.report;
  // It is the budget that forbids computing doubtful entries again.
  if (report.stop_reason == StopReason::precision && own.traits().fastest == Precision::float32) {
    report.stop_reason = StopReason::budget;
  }
  report.rows_used = seen_;
  if (!meter.interruption()) return fit;

  limit_ = meter.interruption().value_or(limit_);
  if (!model_) return fit.model.support.empty() ? std::nullopt : std::optional(std::move(fit));
  ExactFit rough{{examples.model(examples.table_of(*start), start->intercepts)}};
  rough.model.report = {.method = Method::subsample,
                        .stop_reason = limit_,
                        .rows_used = solved_,
                        .iterations = report.iterations};
  rough.model.outcome.gap.missing = NoGap::takes_a_pass;
  return rough;
}

}  // namespace mercer

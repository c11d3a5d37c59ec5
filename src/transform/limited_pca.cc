#include "transform/limited_pca.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "io/text.h"
#include "kernels/kernels.h"
#include "methods/growth.h"
#include "transform/column_pca.h"

namespace mercer {
namespace {

class LimitedPca {
 public:
  LimitedPca(const Unlabelled& data, const PcaOptions& options)
      : data_(data), options_(options), exact_(data, options), all_(data.x().rows()) {}

  Components run() {
    check_method();
    try {
      choose();
    } catch (const Interrupted& interruption) {
      best_.report.stop_reason = interruption.reason;
    }
    best_ = recover_small_components(data_, exact_.rule(), std::move(best_));
    if (options_.method == Method::automatic && data_.is_limited()) explain();
    return std::move(best_);
  }

 private:
  void check_method() const {
    const Method method = options_.method;
    const bool is_known = method == Method::automatic || method == Method::exact ||
                          method == Method::nystrom || method == Method::subsample;
    if (!is_known) {
      throw std::invalid_argument(fmt::format(
          "{} does not support kernel PCA; use exact, nystrom or subsample", name(method)));
    }
    check_nystrom();
    if (method == Method::exact) check_exact_rank(data_.limits(), all_);
    if (!data_.limits().memory_bytes) return;
    if (method == Method::exact) data_.require(all_, exact_.bytes(all_), "the exact method");
    if (method == Method::nystrom) data_.require(all_, Sketch::bytes(all_, 1, 1), "nystrom");
    const Index fewest = std::min<Index>(all_, 2);
    data_.require(fewest, exact_.bytes(fewest), "any fit");
  }

  void check_nystrom() const {
    if (options_.method == Method::nystrom && !data_.oracle().is_semidefinite()) {
      throw std::invalid_argument(fmt::format(
          "nystrom needs a positive semi-definite kernel, not this {} one; use exact or subsample",
          name(data_.kernel())));
    }
  }

  /// Shows the oracle a small square of a kernel that has no formula, for at most 3% of a budget.
  void examine_kernel() const {
    if (has_formula(data_.kernel())) return;
    const auto spare = static_cast<double>(data_.meter().evaluations_left().value_or(1 << 20)) / 32;
    const Index count = std::min({all_, Index{48}, static_cast<Index>(std::sqrt(spare))});
    if (count < 2) return;
    std::vector<double> square(count * count);
    Meter share(data_.meter(), 0.1);
    try {
      data_.oracle()
          .gram(random_rows(all_, count, options_.seed), share)
          .block<double>(all_indices(count), all_indices(count),
                         row_pointers(square.data(), count, count));
    } catch (const Interrupted&) {  // What follows has the rest of the time.
    }
  }

  void choose() {
    const Method method = options_.method;
    const Ceiling rows = exact_.reach();
    const bool is_timed = data_.limits().seconds.has_value();
    const bool may_be_exact = method == Method::exact || rows.size == all_;
    if (!data_.is_limited() || (may_be_exact && !is_timed)) {
      best_ = exact_.solve(all_indices(all_));
      return;
    }
    if (method != Method::subsample) examine_kernel();
    const Ceiling rank = sketch_reach();
    // A sketch needs a few landmarks for each component. With fewer, more rows serve better.
    const Index enough = std::min(
        {rows.size, 4 * std::min(all_, options_.components.value_or(16)), exact_.spanning_rank()});
    const bool sketches =
        method == Method::nystrom || (method != Method::subsample && rank.size >= enough);
    if (sketches && data_.oracle().is_semidefinite()) {
      grow_sketch(rank, may_be_exact && method != Method::nystrom);
    }
    check_nystrom();
    const bool is_settled = best_.report.method == Method::exact && !best_.rows.empty();
    if (sketches && (data_.oracle().is_semidefinite() || is_settled)) return;
    best_ = nothing();
    grow_sample(exact_.reach());
  }

  [[nodiscard]] static Components nothing() { return {.report = {.method = Method::subsample}}; }

  [[nodiscard]] Ceiling sketch_reach() const {
    Ceiling rank{all_};
    rank.cap(data_.limits().rank, StopReason::rank);
    if (const std::optional<Index> left = data_.meter().evaluations_left()) {
      rank.cap(*left / all_, StopReason::budget);
    }
    const auto fits = [&](Index size) {
      const Index count = std::min(size, exact_.count(all_));
      const Index last_stage =
          data_.limits().seconds ? PartialCholesky<double>::bytes(all_, size) : 0;
      return data_.can_spare(all_, Sketch::bytes(all_, size, count) + last_stage +
                                       2 * DenseMatrix::bytes(count, all_));
    };
    rank.cap(largest(std::min<Index>(rank.size, 1 << 20), fits), StopReason::memory_limit);
    return rank;
  }

  /// A deadline may cut any stage short, so each is one and a half times the last.
  void grow(Ceiling most, const std::function<bool(Index)>& stage) {
    Growth growth({.first = 32, .power = 2, .least_gain = 1, .least_step = 1.5, .most_step = 1.5});
    growth.run(
        data_.meter(), [&] { return most; }, stage);
    if (growth.was_interrupted()) throw Interrupted(growth.limit());
  }

  void grow_sketch(Ceiling rank, bool may_be_exact) {
    Gram gram = data_.oracle().gram(all_indices(all_), data_.meter());
    Sketch sketch(gram, has_formula(data_.kernel()), options_.seed);
    const double entry = 16 * gram.traits().cycles_per_entry;
    double work = 0;
    bool is_settled = false;
    grow(rank, [&](Index goal) {
      sketch.grow(goal);
      if (sketch.is_unsound()) data_.oracle().report_indefinite();
      is_settled = !data_.oracle().is_semidefinite();
      if (is_settled) return false;
      best_ = sketch.components(all_indices(all_), exact_.rule());
      is_settled = sketch.is_exact();
      if (is_settled) return false;
      const auto size = static_cast<double>(sketch.rank());
      work += static_cast<double>(all_) * size * (entry / 3 + size) + 12 * size * size * size;
      const bool is_last = sketch.rank() < goal || goal == rank.size;
      const bool is_ready = sketch.rank() >= exact_.sketch_rank(all_) &&
                            has_time_for(exact_.work(all_, entry) / work);
      is_settled = may_be_exact && (is_last || is_ready) && can_finish(sketch);
      if (is_settled) best_ = exact_.solve(gram, all_indices(all_), &sketch);
      return !is_settled && !is_last;
    });
    if (is_settled) return;
    // A sketch that ran out of pivots, yet is not proved exact, was kept from the proof by a limit.
    const bool is_spent = data_.meter().evaluations_left().value_or(2 * all_) < 2 * all_;
    const StopReason limit =
        rank.limit == StopReason::converged ? exact_.reach().limit : rank.limit;
    best_.report.stop_reason = is_spent                         ? StopReason::budget
                               : limit == StopReason::converged ? StopReason::precision
                                                                : limit;
  }

  /// For that many times the work so far.
  [[nodiscard]] bool has_time_for(double times) const {
    return times * data_.meter().seconds() <= data_.meter().seconds_left().value_or(0);
  }

  /// Whether the budget and the memory let the exact solver follow the sketch.
  [[nodiscard]] bool can_finish(const Sketch& sketch) const {
    const Index held = Sketch::bytes(all_, sketch.rank(), exact_.count(all_));
    return exact_.reach().size == all_ && data_.fits(all_, held + exact_.bytes(all_));
  }

  void grow_sample(Ceiling rows) {
    grow(rows, [&](Index size) {
      Components found = exact_.solve(random_rows(all_, size, options_.seed));
      const StopReason stop = found.report.stop_reason;
      if (size < all_) found.report.method = Method::subsample;
      if (!is_interruption(stop) || best_.rows.empty()) best_ = std::move(found);
      best_.report.stop_reason = stop;
      if (is_interruption(stop)) throw Interrupted(stop);
      return true;
    });
    best_.report.stop_reason = graver(best_.report.stop_reason, rows.limit);
  }

  void explain() {
    Report& report = best_.report;
    if (best_.rows.empty()) {
      report.reason = "The limits allow no component.";
    } else if (report.method == Method::exact) {
      report.reason = "The limits allow the exact method.";
    } else if (report.method == Method::nystrom) {
      report.reason = fmt::format("The limits allow {} for all the rows, but not the exact method.",
                                  io::count_of(std::ssize(best_.support), "landmark"));
    } else {
      report.reason = fmt::format(
          "Using a sample of {}: {}.", io::count_of(report.rows_used, "row"),
          data_.oracle().is_semidefinite()
              ? "the limits allow too few landmarks to use all the rows"
              : "the limits allow no more, and landmarks need a positive semi-definite kernel");
    }
  }

  const Unlabelled& data_;
  const PcaOptions& options_;
  ExactPca exact_;
  Index all_;
  Components best_ = nothing();
};

}  // namespace

Components find_components(const Unlabelled& data, const PcaOptions& options) {
  return LimitedPca(data, options).run();
}

}  // namespace mercer

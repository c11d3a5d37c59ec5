#include "solvers/smo.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "compute/buffer.h"
#include "compute/root.h"
#include "compute/scans.h"
#include "solvers/face_newton.h"

namespace mercer {
namespace {

/// Slopes are held in T, measured from the middle of the violation and in units of it, so float32
/// resolves them equally well in every round. The coefficients stay in float64.
template <Real T>
class Smo {
 public:
  Smo(const Box& box, Indices members, const SquareBlock<T>& block)
      : box_(box),
        block_(block),
        size_(block.stride),
        slope_(size_),
        up_(has_sides_ ? 2 * size_ : size_),
        down_(has_sides_ ? 2 * size_ : size_),
        diagonal_(size_),
        ranges_(size_, Range{0, 0, 0}),
        bends_(box.is_bent() ? size_ : 0),
        coefficients_(size_) {
    const Extremes extremes = box.extremes(members);
    const double middle = extremes.up / 2 + extremes.down / 2;
    unit_ = extremes.violation();
    per_unit_ = 1 / unit_;
    std::fill_n(slope_.data(), size_, T{0});
    std::fill_n(diagonal_.data(), size_, T{0});
    for (Index k = 0; k < std::ssize(members); ++k) {
      ranges_[k] = box.range(members[k]);
      coefficients_[k] = box.coefficient(members[k]);
      slope_[k] = static_cast<T>((box.residual(members[k]) - middle) * per_unit_ + kink(k));
      diagonal_[k] = own_entry(k);
      if (bends_.empty()) continue;
      bends_[k] = box.bend(members[k]);
      set_diagonal(k);
    }
    if (!box.has_intercept()) {
      // An unbounded variable with a zero row takes up whatever the others do not sum to.
      ranges_[members.size()] = {-infinity, infinity, 0};
      slope_[std::ssize(members)] = static_cast<T>(-middle * per_unit_);
    }
    for (Index k = 0; k < size_; ++k) set_offsets(k);
    if (!guesses_) return;
    waiting_ = Buffer<T>(2 * size_);
    for (Index k = 0; k < size_; ++k) {
      const bool waits = k < std::ssize(members) && block.kernel_rows[k] == nullptr;
      waiting_[k] = waits ? up_[k] : -std::numeric_limits<T>::infinity();
      waiting_[size_ + k] = waits ? -down_[k] : -std::numeric_limits<T>::infinity();
    }
  }

  /// Returns whether Newton steps should take over.
  bool run(const SmoLimits& limits, Meter& meter) {
    const auto [goal, max_steps, most_on_face] = limits;
    if (has_sides_) {
      run_by_sides(goal, max_steps, meter);
      return false;
    }
    const ScanRoutines<T>& scans = scan_routines<T>();
    const ScanArrays<T> arrays{slope_.data(), up_.data(), down_.data(), diagonal_.data(), size_};
    Pick<T> first = scans.step_and_pick(arrays, zeros(), zeros(), 0);
    for (Index review = 2 * size_; steps_ < max_steps; ++steps_) {
      if (!std::isfinite(first.extreme)) break;
      const Pick<T> second = scans.pick_partner(arrays, first, row(first.index), least_curvature);
      if (!((first.extreme - second.extreme) * unit_ > goal)) break;
      level_ = (first.extreme + second.extreme) / 2;
      if (steps_ % 1024 == 1023 && meter.interruption()) break;
      if (steps_ == size_ / 2) relaxation_ = 1.3;
      if (steps_ == review) {
        if (zigzags(most_on_face)) return true;
        review += size_;
      }
      const double step = move_pair(first.index, second.index, 0, infinity);
      if (step == 0) break;
      first = scans.step_and_pick(arrays, row(first.index), row(second.index),
                                  static_cast<T>(step * per_unit_));
    }
    return false;
  }

  [[nodiscard]] Index steps() const { return steps_; }
  [[nodiscard]] std::vector<double> coefficients(Index count) const {
    return {coefficients_.begin(), coefficients_.begin() + count};
  }

 private:
  static constexpr T least_curvature = 1e-12;  // As in LIBSVM, for flat or concave directions.

  [[nodiscard]] const T* zeros() const { return block_.kernel_rows.back(); }
  [[nodiscard]] T own_entry(Index k) const {
    return block_.fetch ? static_cast<T>(block_.diagonal[k]) : block_.kernel_rows[k][k];
  }
  [[nodiscard]] const T* row(Index k) {
    if (k >= std::ssize(block_.kernel_rows)) return zeros();
    if (block_.kernel_rows[k] == nullptr) fetch_with_likeliest(k);
    return block_.kernel_rows[k];
  }

  [[nodiscard]] bool zigzags(Index most_on_face) const {
    if (!bends_.empty() && bends_.front().curve != nullptr) return false;
    Index free = 0;
    for (Index k = 0; k < size_; ++k) free += ranges_[k].is_free(coefficients_[k]) ? 1 : 0;
    return free < most_on_face && steps_ >= newton_break_even(size_, free);
  }

  /// The others are among the worst violators, in each direction, that have no kernel row yet.
  void fetch_with_likeliest(Index wanted) {
    batch_.clear();
    const auto take = [&](Index k) {
      batch_.push_back(k);
      if (guesses_) waiting_[k] = waiting_[size_ + k] = -std::numeric_limits<T>::infinity();
    };
    take(wanted);
    const ScanRoutines<T>& scans = scan_routines<T>();
    for (Index way = 0; way < 2 && guesses_; ++way) {
      const T sign = way == 0 ? 1 : -1;
      const Index most =
          way == 0 ? block_.rows_at_once / 2 : block_.rows_at_once - std::ssize(batch_);
      const Index length = round_up(ceil_div(size_, ceil_div(3 * most, scans.lanes)), scan_padding);
      picks_.resize(ceil_div(size_, length) * scans.lanes);
      for (Index first = 0; first < size_; first += length) {
        const auto own = std::span(picks_).subspan(first / length * scans.lanes, scans.lanes);
        scans.pick_in_lanes(&slope_[first], sign, &waiting_[way * size_ + first],
                            std::min(length, size_ - first), own.data());
        for (Pick<T>& pick : own) pick.index += first;
      }
      for (Index count = 0; count < most; ++count) {
        Pick<T>& best = *std::ranges::max_element(picks_, {}, &Pick<T>::extreme);
        if (!(best.extreme > sign * level_)) break;
        take(best.index);
        best.extreme = -std::numeric_limits<T>::infinity();
      }
    }
    block_.fetch(batch_);
  }

  /// A step whose effect on the slopes the next scan will apply.
  struct Pending {
    const T* raised;
    const T* lowered;
    double step = 0;
  };

  /// Raises a variable on one side and lowers one on another, if such a pair violates the goal.
  bool step_between(int raised_side, int lowered_side, double goal, Pending& pending) {
    const int growth = 2 * (lowered_side - raised_side);  // Of Σ|a|, for each unit of the step.
    if (growth > 0 ? spare_mass_ == 0 : growth < 0 && !box_.may_lose_mass()) return false;
    const ScanRoutines<T>& scans = scan_routines<T>();
    const ScanArrays<T> arrays{slope_.data(), &up_[raised_side * size_],
                               &down_[lowered_side * size_], diagonal_.data(), size_};
    Pick<T> first = scans.step_and_pick(arrays, pending.raised, pending.lowered,
                                        static_cast<T>(std::exchange(pending.step, 0) * per_unit_));
    if (!std::isfinite(first.extreme)) return false;
    // The slopes charge ε for each unit of mass, but that is only the constraint's multiplier.
    const double rebate = growth * box_.epsilon();
    first.extreme += static_cast<T>(rebate * per_unit_);
    const Pick<T> second = scans.pick_partner(arrays, first, row(first.index), least_curvature);
    if (!((first.extreme - second.extreme) * unit_ > goal)) return false;
    pending = {
        row(first.index), row(second.index),
        move_pair(first.index, second.index, rebate, growth > 0 ? spare_mass_ / 2 : infinity)};
    spare_mass_ -= growth * pending.step;
    return pending.step > 0;
  }

  /// Takes the four kinds of pair in turn. One that has nothing to gain rests for a while.
  void run_by_sides(double goal, Index max_steps, Meter& meter) {
    std::array<bool, 4> is_awake{};
    Pending pending{zeros(), zeros()};
    bool wakes_all = true;
    for (Index turn = 1; turn % 512 != 0 || !meter.interruption(); ++turn) {
      for (int kind = 0; kind < 4 && steps_ < max_steps; ++kind) {
        is_awake[kind] =
            (is_awake[kind] || wakes_all) && step_between(kind / 2, kind % 2, goal, pending);
        steps_ += is_awake[kind] ? 1 : 0;
      }
      const bool has_moved = std::ranges::any_of(is_awake, std::identity());
      if (steps_ == max_steps || (wakes_all && !has_moved)) break;
      wakes_all = !has_moved || turn % 16 == 0;
    }
  }

  /// The ±ε on the variable's side of 0 is kept inside its slope, where it cancels the residual of
  /// any variable that matters. Kept outside, it would swamp a small violation in float32.
  [[nodiscard]] double kink(Index k) const {
    const Range& range = ranges_[k];
    const double side = coefficients_[k] != 0 ? coefficients_[k] : range.lower + range.upper;
    return (side > 0 ? -range.epsilon : side < 0 ? range.epsilon : 0) * per_unit_;
  }
  void set_offsets(Index k) {
    const double a = coefficients_[k];
    if (has_sides_) {
      up_[k] = up_[size_ + k] = -std::numeric_limits<T>::infinity();
      down_[k] = down_[size_ + k] = std::numeric_limits<T>::infinity();
    }
    up_[has_sides_ ? side_up(a) * size_ + k : k] =
        static_cast<T>(ranges_[k].up(a) * per_unit_ - kink(k));
    down_[has_sides_ ? side_down(a) * size_ + k : k] =
        static_cast<T>(ranges_[k].down(a) * per_unit_ - kink(k));
  }

  /// Near its ends a curve bends so sharply that a variable there would never be picked, however
  /// wrong its slope, though one step mends it. So the scans see only so much of the bend.
  void set_diagonal(Index k) {
    const Bend& bend = bends_[k];
    const double most = bend.curve == nullptr ? infinity : 32 * bend.curvature(bend.extent / 2);
    diagonal_[k] = static_cast<T>(own_entry(k) + std::min(bend.curvature(coefficients_[k]), most));
  }

  /// The step, up to `most`, at which the pair's slopes meet.
  [[nodiscard]] double best_step(Index i, Index j, double gain, double most) {
    const double straight =
        std::max<double>(double{row(i)[i]} + row(j)[j] - 2.0 * row(i)[j], least_curvature);
    if (bends_.empty()) return std::min(relaxation_ * gain / straight, most);
    const Bend& raised = bends_[i];
    const Bend& lowered = bends_[j];
    if (raised.curve == nullptr && lowered.curve == nullptr) {
      return std::min(gain / (straight + raised.ridge + lowered.ridge), most);
    }
    const double a = coefficients_[i];
    const double b = coefficients_[j];
    const double level = gain - raised.slope(a) + lowered.slope(b);
    const auto loss = [&](double step) {
      return Slope{straight * step - raised.slope(a + step) + lowered.slope(b - step) - level,
                   straight + raised.curvature(a + step) + lowered.curvature(b - step), gain};
    };
    return std::isfinite(most) && loss(most).value <= 0 ? most : find_root(loss, 0, most, 0, 1e-2);
  }

  /// Raises i and lowers j by the best step, up to `most`, that passes no bound or kink, and
  /// returns it. It gains `rebate` more than the slopes say.
  double move_pair(Index i, Index j, double rebate, double most) {
    const double a = coefficients_[i];
    const double b = coefficients_[j];
    const T up = slope_[i] + up_[has_sides_ ? side_up(a) * size_ + i : i];
    const T down = slope_[j] + down_[has_sides_ ? side_down(b) * size_ + j : j];
    const double gain = unit_ * (double{up} - double{down}) + rebate;
    const double ceiling = has_sides_ && a < 0 ? 0 : ranges_[i].ceiling(a);
    const double floor = has_sides_ && b > 0 ? 0 : ranges_[j].floor(b);
    const double step =
        gain > 0 && i != j ? best_step(i, j, gain, std::min({ceiling - a, b - floor, most})) : 0;
    if (!(step > 0) || !std::isfinite(step)) return 0;
    set(i, step == ceiling - a ? ceiling : std::min(a + step, ceiling));
    set(j, step == b - floor ? floor : std::max(b - step, floor));
    return coefficients_[i] == a && coefficients_[j] == b ? 0 : step;
  }

  void set(Index k, double coefficient) {
    const double old = coefficients_[k];
    const auto is_inside = [&](double a) { return a > ranges_[k].lower && a < ranges_[k].upper; };
    if (bends_.empty() && old * coefficient > 0 && is_inside(old) && is_inside(coefficient)) {
      coefficients_[k] = coefficient;  // Most steps change nothing else.
      return;
    }
    const auto own_slope = [&] {
      return bends_.empty() ? kink(k) : bends_[k].slope(coefficients_[k]) * per_unit_;
    };
    const double before = own_slope();
    coefficients_[k] = coefficient;
    slope_[k] += static_cast<T>(own_slope() - before);
    if (!bends_.empty()) set_diagonal(k);
    set_offsets(k);
  }

  const Box& box_;
  bool has_sides_ = box_.has_sides();
  double spare_mass_ = box_.spare_mass();
  const SquareBlock<T>& block_;
  Index size_;
  Index steps_ = 0;
  double unit_;
  double per_unit_;
  /// Once the steps start to zigzag, going past each pair's optimum takes fewer of them.
  double relaxation_ = 1;
  Buffer<T> slope_, up_, down_, diagonal_;
  std::vector<Range> ranges_;
  std::vector<Bend> bends_;
  std::vector<double> coefficients_;
  bool guesses_ = block_.fetch && block_.rows_at_once > 1 && !has_sides_;
  Buffer<T> waiting_;  ///< `up_` and then −`down_` for the members with no kernel row, which have
                       ///< not moved.
  T level_ = 0;        ///< Midway between the last step's slopes.
  std::vector<Index> batch_;
  std::vector<Pick<T>> picks_;
};

}  // namespace

template <Real T>
SmoResult run_smo(const Box& box, Indices members, const SquareBlock<T>& block,
                  const SmoLimits& limits, Meter& meter) {
  SmoResult result;
  if (!(box.extremes(members).violation() > limits.goal)) {
    for (const Index i : members) result.coefficients.push_back(box.coefficient(i));
    return result;
  }
  Smo<T> smo(box, members, block);
  bool zigzags = false;
  try {
    zigzags = smo.run(limits, meter);
  } catch (const Interrupted& interruption) {  // A step fetches its rows before it moves anything.
    result.obstacle = interruption.reason;
  }
  result.coefficients = smo.coefficients(std::ssize(members));
  result.steps = smo.steps();
  if (zigzags) take_newton_steps(box, members, block, limits, meter, result);
  return result;
}
template SmoResult run_smo(const Box&, Indices, const SquareBlock<float>&, const SmoLimits&,
                           Meter&);
template SmoResult run_smo(const Box&, Indices, const SquareBlock<double>&, const SmoLimits&,
                           Meter&);

}  // namespace mercer

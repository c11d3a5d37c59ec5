#include "solvers/face_newton.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "compute/updated_cholesky.h"
#include "compute/vectors.h"

namespace mercer {
namespace {

/// SMO's steps that take as long as one of these. Both are measured in cycles: a step of SMO takes
/// about one for each member, and one here about ¾ for each entry of the face.
Index weight_of_step(Index size, Index free) {
  return 1 + free * (free + 80) / (size + 100) * 3 / 4;
}

/// Variables go by their places in the block.
template <Real T>
class FaceNewton {
 public:
  FaceNewton(const Box& box, Indices members, const SquareBlock<T>& block, const SmoLimits& limits,
             Meter& meter, SmoResult& result)
      : box_(box),
        members_(members),
        rows_(block.kernel_rows),
        capacity_(std::min(size_, limits.most_on_face)),
        max_steps_(limits.steps),
        meter_(meter),
        coefficients_(result.coefficients),
        steps_(result.steps),
        is_on_face_(size_) {
    for (const Index i : members) {
      largest_ = std::max<double>(largest_, rows_[applied_.size()][applied_.size()]);
      applied_.push_back(box.coefficient(i));
      residuals_.push_back(box.residual(i));
    }
  }

  void run(double goal) {
    update_residuals();
    level_ = box_.has_intercept() ? extremes().middle().value_or(0) : 0;
    if (!start_face()) return;
    // One climb may rightly go nowhere, if the face starts at its optimum.
    for (int idle = 0; idle < 2 && may_step();) {
      climb();
      idle = update_residuals() ? 0 : idle + 1;
      if (!(extremes().violation() > goal) || factor_.order() == capacity_) return;
      join_violators(goal);
    }
  }

 private:
  /// A variable on the face, and the stretch of its range on which its slope is linear.
  struct Mover {
    Index place;
    double floor;
    double ceiling;
    double offset;  ///< Its slope, less its residual.
  };

  [[nodiscard]] const Range& range(Index k) const { return box_.range(members_[k]); }
  [[nodiscard]] double up(Index k) const { return residuals_[k] + range(k).up(coefficients_[k]); }
  [[nodiscard]] double down(Index k) const {
    return residuals_[k] + range(k).down(coefficients_[k]);
  }
  [[nodiscard]] double ridge(Index k) const {
    return box_.is_bent() ? box_.bend(members_[k]).ridge : 0;
  }
  [[nodiscard]] bool may_step() const { return steps_ < max_steps_ && !meter_.interruption(); }
  [[nodiscard]] Extremes extremes() const {
    Extremes result = box_.no_extremes();
    for (Index k = 0; k < size_; ++k) result.include(up(k), down(k));
    return result;
  }

  /// Returns whether any coefficient had changed.
  bool update_residuals() {
    bool has_moved = false;
    for (Index k = 0; k < size_; ++k) {
      const double change = coefficients_[k] - std::exchange(applied_[k], coefficients_[k]);
      if (change == 0) continue;
      add_scaled(residuals_.data(), -change, rows_[k], size_);
      residuals_[k] -= ridge(k) * change;
      has_moved = true;
    }
    return has_moved;
  }

  /// Rounding moves the eigenvalues of a block by about the root of its order, in units of ε. A row
  /// of zeros needs some too.
  [[nodiscard]] double damping(Index k) const {
    constexpr double unit = std::numeric_limits<T>::epsilon();
    return 8 * std::sqrt(capacity_) * unit * std::max<double>(rows_[k][k], unit * largest_);
  }

  /// Its entries with the movers, of which it is the last.
  void write_row(Index k, double* out) const {
    for (const Mover& mover : movers_) *out++ = rows_[k][mover.place];
    out[-1] += ridge(k) + damping(k);
  }

  /// Returns whether the free variables' block is definite.
  bool start_face() {
    std::vector<Index> free = all_indices(size_);
    std::erase_if(free, [&](Index k) { return !range(k).is_free(coefficients_[k]); });
    if (std::ssize(free) > capacity_) return false;
    Cholesky whole(std::ssize(free));
    for (const Index k : free) {
      const double a = coefficients_[k];
      movers_.push_back({k, range(k).floor(a), range(k).ceiling(a), range(k).up(a)});
      is_on_face_[k] = true;
      write_row(k, whole.rows()[movers_.size() - 1]);
    }
    whole.factor([&] { meter_.check(); });
    if (!whole.is_definite()) return false;
    factor_ = UpdatedCholesky(whole, capacity_);
    ones_.assign(free.size(), 1);
    factor_.solve_lower(ones_.data());
    return true;
  }

  /// In the direction in which it violates the level. Rounding may keep it out.
  void join(Index k) {
    const double a = coefficients_[k];
    movers_.push_back(up(k) > level_ ? Mover{k, a, range(k).ceiling(a), range(k).up(a)}
                                     : Mover{k, range(k).floor(a), a, range(k).down(a)});
    work_.resize(movers_.size());
    write_row(k, work_.data());
    if (!factor_.append(work_, damping(k) / 4)) return movers_.pop_back();
    is_on_face_[k] = true;
    ones_.push_back((1 - dot(work_.data(), ones_.data(), std::ssize(ones_))) / work_.back());
  }

  /// A few at once, as each round of them costs a product with the block.
  void join_violators(double goal) {
    std::vector<std::pair<double, Index>> violators;
    for (Index k = 0; k < size_; ++k) {
      const double excess = std::max(up(k) - level_, level_ - down(k));
      if (!is_on_face_[k] && excess > goal / 4) violators.emplace_back(-excess, k);
    }
    const Index count = std::min(std::ssize(violators), 4 + factor_.order() / 32);
    std::ranges::partial_sort(violators, violators.begin() + count);
    for (Index k = 0; k < count; ++k) join(violators[k].second);
  }

  /// To the optimum of the face, which shrinks on the way.
  void climb() {
    std::vector<double> slopes;  // R⁻ᵀ times them, from the level.
    slopes.reserve(movers_.size());
    for (const Mover& mover : movers_)
      slopes.push_back(residuals_[mover.place] + mover.offset - level_);
    factor_.solve_lower(slopes.data());
    do {
      const Index count = factor_.order();
      steps_ = std::min(steps_ + weight_of_step(size_, count), max_steps_);
      if (count == 0) return;
      if (box_.has_intercept()) {
        const double rise =
            dot(ones_.data(), slopes.data(), count) / dot(ones_.data(), ones_.data(), count);
        add_scaled(slopes.data(), -rise, ones_.data(), count);
        level_ += rise;
      }
      work_.assign(slopes.begin(), slopes.begin() + count);
      factor_.solve_upper(work_.data());
      const auto [length, blocked] = move_along(work_);
      if (!blocked) return;
      for (double& slope : slopes) slope *= 1 - length;
      factor_.remove(*blocked, {slopes.data(), ones_.data()});
      ones_.pop_back();
      is_on_face_[movers_[*blocked].place] = false;
      movers_.erase(movers_.begin() + *blocked);
    } while (may_step());
  }

  /// Returns the share of the direction that it took, and the mover that cut it short.
  std::pair<double, std::optional<Index>> move_along(std::span<double> direction) {
    const Index count = std::ssize(direction);
    // Its sum is 0 but for rounding, which a flat face magnifies.
    const double mean = std::reduce(direction.begin(), direction.end()) / to_double(count);
    if (!std::isfinite(mean)) return {0, std::nullopt};
    double length = 1;
    std::optional<Index> blocked;
    const auto end_of = [&](Index m) {
      return direction[m] > 0 ? movers_[m].ceiling : movers_[m].floor;
    };
    for (Index m = 0; m < count; ++m) {
      if (box_.has_intercept()) direction[m] -= mean;
      const double room = std::abs(end_of(m) - coefficients_[movers_[m].place]);
      if (!(room < length * std::abs(direction[m]))) continue;
      length = room / std::abs(direction[m]);
      blocked = m;
    }
    for (Index m = 0; m < count; ++m) {
      double& a = coefficients_[movers_[m].place];
      a = m == blocked
              ? end_of(m)
              : std::clamp(a + length * direction[m], movers_[m].floor, movers_[m].ceiling);
    }
    return {length, blocked};
  }

  const Box& box_;
  Indices members_;
  std::span<const T* const> rows_;
  Index size_ = std::ssize(members_);
  Index capacity_;
  Index max_steps_;
  Meter& meter_;
  std::vector<double>& coefficients_;
  Index& steps_;
  std::vector<double> applied_;  ///< The coefficients that the residuals are of.
  std::vector<double> residuals_;
  double largest_ = 1e-100;  ///< Of the diagonal.
  double level_ = 0;         ///< The slope that the face's variables share at its optimum.
  UpdatedCholesky factor_;
  std::vector<Mover> movers_;
  std::vector<bool> is_on_face_;
  std::vector<double> ones_;  ///< R⁻ᵀ·1
  std::vector<double> work_;
};

}  // namespace

/// The factor and the first steps take about as long as a step for every tenth free variable.
Index newton_break_even(Index size, Index free) { return weight_of_step(size, free) * free / 10; }

Index face_bytes(Index size) {
  return size == 0 ? 0
                   : Cholesky::bytes(size) + UpdatedCholesky::bytes(size) +
                         3 * bytes_of<double> * dense_block * size;
}

Index face_within(Index bytes) {
  Index size = 1536;  // A round on more ends before it breaks even.
  while (size > 0 && face_bytes(size) > bytes) size -= dense_block;
  return size;
}

template <Real T>
void take_newton_steps(const Box& box, Indices members, const SquareBlock<T>& block,
                       const SmoLimits& limits, Meter& meter, SmoResult& result) {
  try {
    FaceNewton<T>(box, members, block, limits, meter, result).run(limits.goal);
  } catch (const Interrupted& interruption) {
    result.obstacle = interruption.reason;
  }
}
template void take_newton_steps(const Box&, Indices, const SquareBlock<float>&, const SmoLimits&,
                                Meter&, SmoResult&);
template void take_newton_steps(const Box&, Indices, const SquareBlock<double>&, const SmoLimits&,
                                Meter&, SmoResult&);

}  // namespace mercer

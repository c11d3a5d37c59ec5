#include "solvers/calibration.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "model/probabilities.h"

namespace mercer {
namespace {

template <class Predicate>
double weight_where(const Scores& scores, Predicate holds) {
  double sum = 0;
  for (const HeldOutValue& score : scores) sum += holds(score) ? score.weight : 0;
  return sum;
}

double class_weight(const Scores& scores, double target) {
  return weight_where(scores, [&](const HeldOutValue& score) { return score.target == target; });
}

constexpr double flattest = -1e-6;

/// The cross-entropy of a sigmoid, in values scaled to at most 1 so that Newton's system is sound.
class Likelihood {
 public:
  explicit Likelihood(const Scores& scores, double odds = 1) : scores_(scores), odds_(odds) {
    for (const HeldOutValue& score : scores) unit_ = std::max(unit_, std::abs(score.value));
  }

  [[nodiscard]] double prior_offset() const { return std::log((negative_ + 1) / (positive_ + 1)); }

  /// Newton's method with backtracking.
  [[nodiscard]] Platt maximise(bool has_offset) const {
    Platt at{0, has_offset ? prior_offset() : 0};
    for (int round = 0; round < 100; ++round) {
      const auto [step, decrease] = newton_step(at, has_offset);
      if (!(decrease > 1e-12 * (positive_ + negative_))) break;
      const double before = entropy(at);
      const auto moved = [&, step = step](double length) {
        return Platt{at.slope + length * step.slope, at.offset + length * step.offset};
      };
      double length = 1;
      while (length > 1e-10 && entropy(moved(length)) > before - 1e-4 * length * decrease) {
        length /= 2;
      }
      at = moved(length);
    }
    return {at.slope / unit_, at.offset};
  }

 private:
  [[nodiscard]] double softened(const HeldOutValue& score) const {
    // The offset will be moved against a class that was favoured, which would magnify its
    // softening.
    const double rows = score.target > 0 ? positive_ * std::max(1.0, 1 / std::sqrt(odds_))
                                         : negative_ * std::max(1.0, std::sqrt(odds_));
    return score.target > 0 ? (rows + 1) / (rows + 2) : 1 / (rows + 2);
  }

  [[nodiscard]] double entropy(Platt at) const {
    double sum = 0;
    for (const HeldOutValue& score : scores_) {
      const double z = at.slope * score.value / unit_ + at.offset;
      sum += score.weight *
             (softened(score) * z + std::max(-z, 0.0) + std::log1p(std::exp(-std::abs(z))));
    }
    return sum;
  }

  /// With the decrease that its slope promises.
  [[nodiscard]] std::pair<Platt, double> newton_step(Platt at, bool has_offset) const {
    Platt gradient{0, 0};
    double aa = 1e-12;
    double ab = 0;
    double bb = 1e-12;
    for (const HeldOutValue& score : scores_) {
      const double v = score.value / unit_;
      const double p = 1 / (1 + std::exp(at.slope * v + at.offset));
      const double bend = score.weight * p * (1 - p);
      gradient.slope += score.weight * (softened(score) - p) * v;
      gradient.offset += score.weight * (softened(score) - p);
      aa += bend * v * v;
      ab += bend * v;
      bb += bend;
    }
    if (!has_offset) ab = gradient.offset = 0;
    const double determinant = aa * bb - ab * ab;
    const Platt step{(ab * gradient.offset - bb * gradient.slope) / determinant,
                     (ab * gradient.slope - aa * gradient.offset) / determinant};
    return {step, -(step.slope * gradient.slope + step.offset * gradient.offset)};
  }

  const Scores& scores_;
  double odds_;
  double positive_ = class_weight(scores_, 1);
  double negative_ = class_weight(scores_, -1);
  double unit_ = 1e-100;
};

/// The value of the row at that place, counting from 0, among scores in rising order.
double value_at_place(const Scores& sorted, double place) {
  for (const HeldOutValue& score : sorted) {
    place -= score.weight;
    if (place < -1e-9) return score.value;
  }
  return sorted.back().value;
}

}  // namespace

double lighter_class(const Scores& scores) {
  return std::min(class_weight(scores, 1), class_weight(scores, -1));
}

Platt fit_platt(const Scores& held_out, double odds) {
  const Likelihood likelihood(held_out, odds);
  Platt best = likelihood.maximise(true);
  if (!(best.slope < flattest)) best = {flattest, likelihood.prior_offset()};
  return {best.slope, best.offset - std::log(odds)};
}

Platt fit_platt_through_origin(const Scores& scores) {
  return {std::min(Likelihood(scores).maximise(false).slope, flattest), 0};
}

bool is_flat(Platt sigmoid) { return sigmoid.slope == flattest; }

double laplace_scale(const Scores& held_out) {
  const auto mean_within = [&](double reach) {
    double sum = 0;
    double weight = 0;
    for (const HeldOutValue& score : held_out) {
      const double error = std::abs(score.target - score.value);
      if (error > reach) continue;
      sum += score.weight * error;
      weight += score.weight;
    }
    return sum / weight;
  };
  return mean_within(5 * std::numbers::sqrt2 * mean_within(HUGE_VAL));
}

double shift_to_level(Scores held_out, double share) {
  if (held_out.empty()) return 0;
  const auto rows = static_cast<double>(held_out.size());
  const double total = weight_where(held_out, [](const HeldOutValue&) { return true; });
  const double outside =
      weight_where(held_out, [](const HeldOutValue& score) { return score.value <= 0; });
  if (std::abs(outside / total - share) <= 2 * std::sqrt(share * (1 - share) / rows) + 1 / rows)
    return 0;
  std::ranges::sort(held_out, {}, &HeldOutValue::value);
  // The k-th least of n values has the share k/(n + 1) of new ones below it. Those equal to it stay
  // in.
  const double level = value_at_place(held_out, (share * (rows + 1) - 0.5) * total / rows);
  return 1e-9 * (held_out.back().value - held_out.front().value + std::abs(level)) - level;
}

std::vector<double> density_marks(Scores scores) {
  constexpr Index half = density_mark_count / 2;
  const double outside =
      weight_where(scores, [](const HeldOutValue& score) { return score.value < 0; });
  const double inside =
      weight_where(scores, [](const HeldOutValue& score) { return score.value >= 0; });
  if (std::min(outside, inside) < half) return {};
  std::ranges::sort(scores, {}, &HeldOutValue::value);
  std::array<double, density_mark_count + 1> edges{};
  for (Index k = 0; k < half; ++k) {
    const auto fifths = static_cast<double>(k);
    edges[k] = value_at_place(scores, std::floor(fifths * outside / half));
    edges[half + 1 + k] =
        value_at_place(scores, outside - 1 + std::floor((fifths + 1) * inside / half));
  }
  std::vector<double> marks(density_mark_count);
  for (Index k = 0; k < density_mark_count; ++k) marks[k] = (edges[k] + edges[k + 1]) / 2;
  return marks;
}

}  // namespace mercer

/// The variables of the box-constrained dual, and the slopes that its optimality conditions
/// compare.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "data/matrix_rows.h"
#include "solvers/subproblem.h"

namespace mercer {

/// One variable's range. The term −ε|a| puts a kink at 0, which saves regression from having two
/// variables for each row.
struct Range {
  double lower;
  double upper;
  double epsilon;

  /// What to add to y − f for the dual's slope just above a, and just below it.
  [[nodiscard]] double up(double a) const {
    // Looked up, as branches on these would be mispredicted in every pass over the rows.
    const std::array<double, 4> slopes{epsilon, -epsilon, -infinity, -infinity};
    return slopes[(a >= 0 ? 1 : 0) + (a >= upper ? 2 : 0)];
  }
  [[nodiscard]] double down(double a) const {
    const std::array<double, 4> slopes{epsilon, -epsilon, infinity, infinity};
    return slopes[(a > 0 ? 1 : 0) + (a <= lower ? 2 : 0)];
  }
  /// Where those slopes end.
  [[nodiscard]] double ceiling(double a) const { return a < 0 && epsilon > 0 ? 0 : upper; }
  [[nodiscard]] double floor(double a) const { return a > 0 && epsilon > 0 ? 0 : lower; }
  [[nodiscard]] bool is_free(double a) const { return up(a) == down(a); }
};

/// The smooth part of one variable's term, for a loss that has one.
struct Bend {
  double ridge = 0;
  const Curve* curve = nullptr;
  double extent = 1;  ///< The end of the range that is not 0, where there is a curve.

  [[nodiscard]] double slope(double a) const {
    return curve == nullptr ? -ridge * a : std::copysign(1.0, extent) * curve->slope(a / extent);
  }
  [[nodiscard]] double curvature(double a) const {
    return curve == nullptr ? ridge : curve->bend(a / extent) / std::abs(extent);
  }
};

/// At the optimum no slope up exceeds any slope down, and the intercept lies between them.
struct Extremes {
  double up = -infinity;
  double down = infinity;

  [[nodiscard]] double violation() const { return up - down; }
  void include(double slope_up, double slope_down) {
    up = std::max(up, slope_up);
    down = std::min(down, slope_down);
  }
  /// A slope between them, unless there are none.
  [[nodiscard]] std::optional<double> middle() const {
    if (std::isfinite(up)) return std::isfinite(down) ? up / 2 + down / 2 : up;
    return std::isfinite(down) ? std::optional(down) : std::nullopt;
  }
};

/// A move up from a, or down from it, is on the side of the positive (0) or the negative (1)
/// coefficients. Two moves on one side leave Σ|a| as it is.
constexpr int side_up(double a) { return a >= 0 ? 0 : 1; }
constexpr int side_down(double a) { return a > 0 ? 0 : 1; }

class Box {
 public:
  Box(const Subproblem& problem, const Iterate& iterate) : problem_(problem), iterate_(iterate) {
    ranges_.reserve(problem.size());
    for (Index i = 0; i < problem.size(); ++i) {
      const DualTerm term = problem.term(i);
      const auto bound = [&](double unit) {
        return unit == 0 || problem.weights[i] == 0 ? 0 : unit * problem.c * problem.weights[i];
      };
      ranges_.push_back({bound(term.lower), bound(term.upper), term.epsilon});
      if (term.is_piecewise_linear()) continue;
      bends_.push_back(
          {2 * term.curvature / (problem.c * problem.weights[i]), term.curve, bound(term.target)});
    }
  }

  [[nodiscard]] Index size() const { return problem_.size(); }
  [[nodiscard]] bool has_intercept() const { return problem_.has_intercept; }
  [[nodiscard]] const Range& range(Index i) const { return ranges_[i]; }
  [[nodiscard]] double coefficient(Index i) const { return iterate_.coefficients[i]; }
  [[nodiscard]] bool is_bent() const { return !bends_.empty(); }
  [[nodiscard]] const Bend& bend(Index i) const { return bends_[i]; }
  /// The slope, but for the kink and the bounds.
  [[nodiscard]] double residual(Index i) const {
    const double straight = pull_ * problem_.targets[i] - iterate_.values[i];
    return is_bent() ? straight + bends_[i].slope(coefficient(i)) : straight;
  }
  [[nodiscard]] double up(Index i) const { return residual(i) + ranges_[i].up(coefficient(i)); }
  [[nodiscard]] double down(Index i) const { return residual(i) + ranges_[i].down(coefficient(i)); }
  [[nodiscard]] bool is_free(Index i) const { return ranges_[i].is_free(coefficient(i)); }
  /// What that coefficient would add to the dual at the least, but for the term in K.
  [[nodiscard]] double gain(Index i, double next) const {
    const double a = coefficient(i);
    const double bent = is_bent() ? bends_[i].slope(next) - bends_[i].slope(a) : 0;
    return (residual(i) + bent) * (next - a) - ranges_[i].epsilon * (std::abs(next) - std::abs(a));
  }

  /// Over no rows. Without an intercept, b = 0 acts as one more free variable whose slope is 0.
  [[nodiscard]] Extremes no_extremes() const {
    return has_intercept() ? Extremes{} : Extremes{0, 0};
  }
  [[nodiscard]] Extremes extremes(Indices rows) const {
    Extremes result = no_extremes();
    for (const Index i : rows) result.include(up(i), down(i));
    return result;
  }

  /// Whether Σ|a| is constrained. Its multiplier then acts as the ε of every range.
  [[nodiscard]] bool has_sides() const {
    return problem_.form == Form::margin || problem_.form == Form::tube;
  }
  [[nodiscard]] bool may_lose_mass() const { return problem_.form == Form::tube; }
  [[nodiscard]] double epsilon() const { return epsilon_; }
  /// How far Σ|a| could grow when the sides were last levelled.
  [[nodiscard]] double spare_mass() const { return spare_mass_; }

  /// Sets the ε at which both sides' slopes have the same middle. The violation over all the rows
  /// is then the larger of the sides' own, which is LIBSVM's rule for the nu forms. A tube's ε is
  /// at least 0, and is 0 while there is mass to spare.
  void level_sides(Indices rows);
  /// LIBSVM's intercept: the mean slope of the free variables, or else the middle. It is taken on
  /// each side if there are two, which also settles ε.
  [[nodiscard]] double settle_intercept(Indices rows);

 private:
  using Levels = std::array<std::optional<double>, 2>;
  [[nodiscard]] Levels middles(Indices rows) const;
  /// Makes them meet, as far as ε may. Returns whether it could.
  bool join(const Levels& levels);

  const Subproblem& problem_;
  const Iterate& iterate_;
  double pull_ = problem_.pull();
  double mass_ = has_sides() ? problem_.mass() : 0;
  double spare_mass_ = 0;
  double epsilon_ = 0;
  std::vector<Range> ranges_;
  std::vector<Bend> bends_;
};

}  // namespace mercer

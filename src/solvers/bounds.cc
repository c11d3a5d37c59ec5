#include "solvers/bounds.h"

#include <array>
#include <cmath>
#include <limits>
#include <tuple>

#include "compute/root.h"
#include "solvers/nu_bounds.h"

namespace mercer {
namespace {

double summation_error(Index terms, double magnitudes) {
  return 2 * std::numeric_limits<double>::epsilon() * std::sqrt(static_cast<double>(terms) + 4) *
         magnitudes;
}

/// D(θ) = offset + θ·linear − θ²·curved + Σ w·curve(θ·|a|/w) − h(θ·length).
class DualRay {
 public:
  DualRay(const Subproblem& problem, std::span<const double> a, double norm, double intercept,
          double most)
      : problem_(problem), a_(a), length_(std::sqrt(norm)), most_(most) {
    for (Index i = 0; i < problem.size(); ++i) {
      const DualTerm term = problem.term(i);
      const double w = problem.weights[i];
      offset_ += w * term.offset;
      linear_ += (term.target - intercept) * a[i] - term.epsilon * std::abs(a[i]);
      linear_size_ += std::abs(term.target * a[i]);
      curved_ += term.curvature * a[i] * a[i] / w;
      if (a[i] != 0) {
        least_ = std::max(least_, w * (a[i] > 0 ? term.lower : term.upper) / a[i]);
        most_ = std::min(most_, w * (a[i] > 0 ? term.upper : term.lower) / a[i]);
      } else if (term.lower > 0 || term.upper < 0) {
        least_ = infinity;
      }
    }
    std::array sums{offset_, linear_, linear_size_, curved_};
    problem.comm.add_up(sums);
    std::tie(offset_, linear_, linear_size_, curved_) = std::tuple_cat(sums);
    least_ = problem.comm.most(least_);
    most_ = problem.comm.least(most_);
  }

  [[nodiscard]] DualBound best() const {
    // A range that is a single point is met only up to rounding.
    if (std::isinf(least_) || least_ > most_ * (1 + 1e-12)) return {-infinity, 0};
    const double theta = std::min(std::max(peak(), least_), most_);
    if (!std::isfinite(theta)) return {offset_, 0};
    std::array<double, 2> curves{};
    for (Index i = 0; curve_ != nullptr && i < problem_.size(); ++i) {
      const double term = problem_.weights[i] * curve_->value(share(i, theta));
      curves = {curves[0] + term, curves[1] + std::abs(term)};
    }
    problem_.comm.add_up(curves);
    const double value = offset_ + theta * (linear_ - theta * curved_) - h(theta * length_);
    const double size = offset_ + theta * (linear_size_ + theta * curved_) + h(theta * length_);
    const Index rows = problem_.comm.sum(problem_.size());
    return {value + curves[0] - summation_error(rows, size + curves[1]), theta};
  }

 private:
  /// The r that attains h(s).
  [[nodiscard]] double reach(double s) const {
    return s > 0 ? std::min(problem_.c * s, problem_.radius) : 0;
  }
  [[nodiscard]] double h(double s) const {
    const double r = reach(s);
    return std::isfinite(r) ? r * (s - r / (2 * problem_.c)) : infinity;
  }
  [[nodiscard]] double share(Index i, double theta) const {
    return std::min(1.0, theta * std::abs(a_[i]) / problem_.weights[i]);
  }

  [[nodiscard]] double peak() const {
    if (curve_ != nullptr) return std::isfinite(most_) ? curved_peak() : 0;
    if (!(linear_ > 0)) return 0;
    if (length_ == 0) return linear_ / (2 * curved_);
    const double inside = linear_ / (2 * curved_ + problem_.c * length_ * length_);
    const double beyond = linear_ - problem_.radius * length_;
    return beyond > 0 ? std::max(inside, beyond / (2 * curved_)) : inside;
  }

  [[nodiscard]] double curved_peak() const {
    const auto fall = [&](double theta) {
      const double r = reach(theta * length_);
      Slope sum;
      for (Index i = 0; i < problem_.size(); ++i) {
        const double s = share(i, theta);
        sum += {-std::abs(a_[i]) * curve_->slope(s),
                a_[i] * a_[i] / problem_.weights[i] * curve_->bend(s)};
      }
      return sum_over(problem_.comm, sum) +=
             {r * length_ - linear_, r < problem_.radius ? problem_.c * length_ * length_ : 0,
              linear_size_};
    };
    return find_root(fall, 0, most_, most_ / 2, 1e-9);
  }

  const Subproblem& problem_;
  std::span<const double> a_;
  double length_;
  double least_ = 0;  ///< The range of the feasible θ.
  double most_;
  const Curve* curve_ = problem_.loss.dual(1).curve;
  double offset_ = 0;
  double linear_ = 0;
  double linear_size_ = 0;
  double curved_ = 0;
};

IterateView view_of(const Iterate& iterate) {
  return {iterate.coefficients, iterate.values, iterate.variances, iterate.intercept,
          iterate.left_out};
}

SquaredNorm squared_norm(const Comm& comm, const IterateView& iterate, double deviations) {
  double sum = 0;
  double size = 0;
  double variance = 0;
  double left_out = 0;
  for (std::size_t i = 0; i < iterate.coefficients.size(); ++i) {
    const double a = iterate.coefficients[i];
    sum += a * iterate.values[i];
    size += std::abs(a * iterate.values[i]);
    variance += a * a * iterate.variances[i];
    left_out += std::abs(a) * iterate.left_out;
  }
  std::array sums{sum, size, variance, left_out, static_cast<double>(iterate.values.size())};
  comm.add_up(sums);
  // An entry's error enters twice, as (i, j) and as (j, i).
  return {sums[0], deviations * std::sqrt(2 * sums[2]) + sums[3] +
                       summation_error(static_cast<Index>(sums[4]), sums[1])};
}

}  // namespace

SquaredNorm squared_norm(const Iterate& iterate, double deviations) {
  return squared_norm({}, view_of(iterate), deviations);
}

bool is_clearly_negative(const Iterate& iterate) {
  double sum = 0;
  for (std::size_t i = 0; i < iterate.values.size(); ++i) {
    const double term = iterate.coefficients[i] * iterate.values[i];
    sum += term + 1e-3 * std::abs(term);
  }
  return sum + squared_norm(iterate, 6).error < 0;
}

DualBound dual_bound(const Subproblem& problem, std::span<const double> coefficients, double norm,
                     double intercept, double most_theta) {
  const double floor = problem.loss.rules().can_be_negative ? -infinity : 0;
  if (!std::isfinite(norm)) return {floor, 0};
  const DualBound best =
      DualRay(problem, coefficients, norm, problem.has_intercept ? intercept : 0, most_theta)
          .best();
  return best.value > floor ? best : DualBound{floor, 0};
}

Bounds bounds_of(const Subproblem& problem, const Iterate& iterate, double deviations,
                 SquaredNorm outside) {
  if (problem.form != Form::plain) return nu_bounds(problem, iterate, deviations, outside);
  return plain_bounds(problem, view_of(iterate), deviations, outside);
}

Bounds plain_bounds(const Subproblem& problem, const IterateView& iterate, double deviations,
                    SquaredNorm outside) {
  const SquaredNorm norm = squared_norm(problem.comm, iterate, deviations);
  const DualBound dual = dual_bound(problem, iterate.coefficients, norm.most(), iterate.intercept);
  const double mu = 1 / problem.c;
  const double nu = std::isfinite(problem.radius) ? dual.multiple : mu;
  double loss = 0;
  double size = 0;
  double slack_error = 0;
  for (Index i = 0; i < problem.size(); ++i) {
    const double w = problem.weights[i];
    const double y = problem.targets[i];
    const double u = iterate.values[i] + iterate.intercept;
    const double own_loss = w * problem.loss(u, y);
    loss += own_loss;
    size += std::abs(own_loss);

    // The gap is a sum of one slack for each row, w·ℓ(u) + ν·a·u + a constant, which is convex in
    // u. It is flat for the many rows that are safely at a bound, so their errors cost nothing.
    const double error = deviations * std::sqrt(iterate.variances[i]) + iterate.left_out;
    const auto rise = [&](double shift) {
      return w * problem.loss(u + shift, y) - own_loss + nu * iterate.coefficients[i] * shift;
    };
    slack_error += std::max({0.0, rise(error), rise(-error)});
  }
  std::array sums{loss, size, slack_error};
  problem.comm.add_up(sums);
  std::tie(loss, size, slack_error) = std::tuple_cat(sums);
  return {.objective = loss + mu * (norm.value + outside.value) / 2,
          .loss = loss,
          .lower = dual.value,
          .allowance = slack_error + std::abs(nu - mu / 2) * norm.error + mu * outside.error / 2 +
                       summation_error(problem.comm.sum(problem.size()), size)};
}

double dual_objective(const Subproblem& problem, const Iterate& iterate) {
  double sum = -squared_norm(iterate, 0).value / 2;
  if (problem.has_fixed_mass()) return sum;
  for (Index i = 0; i < problem.size(); ++i) {
    const DualTerm term = problem.term(i);
    const double a = iterate.coefficients[i];
    const double unit = problem.c * problem.weights[i];
    sum += std::isfinite(unit) ? unit * term.gain(a / unit)
                               : term.target * a - term.epsilon * std::abs(a);
  }
  return sum;
}

}  // namespace mercer

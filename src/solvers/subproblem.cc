#include "solvers/subproblem.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "compute/random.h"

namespace mercer {
namespace {

double mean_residual(const Subproblem& problem, std::span<const double> values) {
  double sum = 0;
  for (Index i = 0; i < problem.size(); ++i) {
    sum += problem.weights[i] * (problem.targets[i] - values[i]);
  }
  sum = problem.comm.sum(sum);
  return sum / problem.total_weight();
}

/// The least and the most of all the ranks' values.
std::pair<double, double> extremes_of(const Comm& comm, std::span<const double> values) {
  double least = infinity;
  double most = -infinity;
  for (const double value : values) {
    least = std::min(least, value);
    most = std::max(most, value);
  }
  return {comm.least(least), comm.most(most)};
}

/// The first kink of a piecewise linear sum at which its slope is no longer negative. Each pass
/// narrows the range to one bin of a histogram, so the kinks are never held or sorted.
double first_rising_kink(const Subproblem& problem, std::span<const double> values) {
  const auto for_each_kink = [&](auto visit) {
    for (Index i = 0; i < problem.size(); ++i) {
      const DualTerm term = problem.term(i);
      const double residual = problem.targets[i] - values[i];
      const double w = problem.weights[i];
      if (term.upper > 0) visit(residual - term.epsilon, w * term.upper, true);
      if (term.lower < 0) visit(residual + term.epsilon, -w * term.lower, false);
    }
  };
  const Comm& comm = problem.comm;
  double slope = 0;  // Below the range.
  double low = infinity;
  double high = -infinity;
  for_each_kink([&](double position, double rise, bool is_falling_before) {
    slope -= is_falling_before ? rise : 0;
    low = std::min(low, position);
    high = std::max(high, position);
  });
  slope = comm.sum(slope);
  constexpr std::size_t bins = 128;
  for (low = comm.least(low), high = comm.most(high); low < high && std::isfinite(high - low);) {
    std::array<double, bins> rises{};
    std::array<std::pair<double, double>, bins> ranges;
    ranges.fill({infinity, -infinity});
    for_each_kink([&](double position, double rise, bool) {
      if (!(position >= low && position <= high)) return;
      const auto bin = static_cast<std::size_t>((position - low) / (high - low) * (bins - 1));
      rises[bin] += rise;
      ranges[bin] = {std::min(ranges[bin].first, position), std::max(ranges[bin].second, position)};
    });
    comm.add_up(rises);
    std::size_t bin = 0;
    while (bin + 1 < bins && slope + rises[bin] < 0) slope += rises[bin++];
    low = comm.least(ranges[bin].first);
    high = comm.most(ranges[bin].second);
  }
  return low;
}

/// For a smooth loss of the margin. With one class, it is one that leaves next to no loss.
double level_point(const Subproblem& problem, std::span<const double> values) {
  const auto [least, most] = extremes_of(problem.comm, values);
  const double reach = problem.loss.dual(1).curve != nullptr ? 20 : 1;
  const auto slope = [&](double b) {
    Slope sum;
    for (Index i = 0; i < problem.size(); ++i) {
      const auto [t, rate] = problem.term(i).response(values[i] + b);
      sum += {-problem.weights[i] * t, problem.weights[i] * rate, problem.weights[i] * std::abs(t)};
    }
    return sum_over(problem.comm, sum);
  };
  return find_root(slope, -most - reach, reach - least, -(least + most) / 2, 1e-12);
}

double side_mass(std::span<const double> coefficients, double sign) {
  long double sum = 0;
  for (const double a : coefficients) sum += std::max(sign * a, 0.0);
  return static_cast<double>(sum);
}

}  // namespace

Subproblem blank_subproblem(const Problem& problem) {
  Subproblem blank{.loss = problem.loss,
                   .has_intercept = problem.intercept,
                   .radius = problem.radius.value_or(infinity)};
  if (!problem.nu) return blank;
  blank.nu = *problem.nu;
  blank.form = problem.task == Task::one_class ? Form::one_class
               : is_classification(problem)    ? Form::margin
                                               : Form::tube;
  if (blank.form == Form::tube) blank.loss = LossFunction(EpsilonInsensitive{0});
  return blank;
}

Slope sum_over(const Comm& comm, const Slope& own) {
  std::array parts{own.value, own.rate, own.size};
  comm.add_up(parts);
  return {parts[0], parts[1], parts[2]};
}

double Subproblem::total_weight() const {
  return comm.sum(std::reduce(weights.begin(), weights.end()));
}

double mass_of(std::span<const double> coefficients) {
  return side_mass(coefficients, 1) + side_mass(coefficients, -1);
}

void Iterate::scale(double factor) {
  for (double& a : coefficients) a *= factor;
  for (double& value : values) value *= factor;
  for (double& variance : variances) variance *= factor * factor;
  left_out *= factor;
  intercept *= factor;
  ball_c *= factor;
}

double Subproblem::mass() const {
  long double positive = 0;
  long double negative = 0;
  for (Index i = 0; i < size(); ++i) (targets[i] > 0 ? positive : negative) += weights[i];
  const long double asked = c * nu * (positive + negative);
  return static_cast<double>(
      form == Form::margin ? std::min(asked, 2 * std::min(positive, negative)) : asked);
}

double Subproblem::spread() const {
  const auto [least, most] = extremes_of(comm, targets);
  if (least > most) return 0;
  if (has_fixed_mass()) return std::min(mass(), 2.0);
  return has_intercept ? most - least : std::max(most, 0.0) - std::min(least, 0.0);
}

double Subproblem::total_loss(std::span<const double> values, double intercept) const {
  double sum = 0;
  for (Index i = 0; i < size(); ++i) sum += weights[i] * loss(values[i] + intercept, targets[i]);
  return comm.sum(sum);
}

double Subproblem::best_intercept(std::span<const double> values) const {
  if (comm.sum(size()) == 0 || loss.is<LinearLoss>()) return 0;
  if (loss.is<Squared>()) return mean_residual(*this, values);
  return is_piecewise_linear() ? first_rising_kink(*this, values) : level_point(*this, values);
}

void Subproblem::make_feasible(std::span<double> coefficients) const {
  if (const double held = has_fixed_mass() ? mass_of(coefficients) : 0; held > 0) {
    const double factor = mass() / held;
    for (double& a : coefficients) a *= factor;
  }
  for (Index i = 0; i < size(); ++i) {
    const DualTerm own = term(i);
    // With an infinite C, any multiple of a single point will do.
    const double extent = (own.lower == own.upper && std::isinf(c) ? 1 : c) * weights[i];
    const auto bound = [&](double unit) { return unit == 0 ? 0 : unit * extent; };
    coefficients[i] = std::clamp(coefficients[i], bound(own.lower), bound(own.upper));
  }
  if (form == Form::plain) {
    balance(coefficients);
  } else {
    mend_sums(coefficients);
  }
}

void Subproblem::mend_sums(std::span<double> coefficients) const {
  if (!has_intercept) return;
  double wanted = form == Form::plain ? infinity : form == Form::one_class ? mass() : mass() / 2;
  if (!has_fixed_mass()) {
    wanted = std::min({wanted, side_mass(coefficients, 1), side_mass(coefficients, -1)});
  }
  // Rows may be in the order of space, and the change should not fall on one region.
  std::vector<Index> order = all_indices(size());
  Random(0).shuffle(order);
  for (const double sign : {1.0, -1.0}) set_side(coefficients, sign, wanted, order);
}

void Subproblem::set_side(std::span<double> coefficients, double sign, double wanted,
                          Indices rows) const {
  long double missing = wanted - side_mass(coefficients, sign);
  for (const Index i : rows) {
    if (std::abs(missing) <= 1e-15 * wanted) return;
    const double held = sign * coefficients[i];
    const double unit = sign > 0 ? term(i).upper : -term(i).lower;
    if (held < 0 || unit == 0 || weights[i] == 0) continue;
    const double next = std::clamp(static_cast<double>(held + missing), 0.0, unit * c * weights[i]);
    missing -= static_cast<long double>(next) - held;
    coefficients[i] = next == 0 ? 0 : sign * next;
  }
}

void Subproblem::balance(std::span<double> coefficients) const {
  if (!has_intercept) return;
  double positive = 0;
  double negative = 0;
  for (const double a : coefficients) (a > 0 ? positive : negative) += std::abs(a);
  positive = comm.sum(positive);
  negative = comm.sum(negative);
  // Scaling for a difference that is only rounding would move every variable off its bound.
  if (std::abs(positive - negative) <= 1e-13 * positive) return;
  const double common = std::min(positive, negative);
  for (double& a : coefficients) {
    if (a != 0) a *= common / (a > 0 ? positive : negative);
  }
}

}  // namespace mercer

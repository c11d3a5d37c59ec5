#include "lab/optimum.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "compute/root.h"

namespace mercer::lab {
namespace {

/// It stands for 0.
constexpr double least_lambda = 1e-120;

double total(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

/// The root of a rising function, by bisection after steps from 0 that double.
template <class Function>
double root_near_zero(Function&& function, double first_step) {
  const auto slope = [&](double x) { return Slope{.value = function(x)}; };
  return find_root(slope, -infinity, infinity, 0, 0, first_step);
}

/// The β that is optimal for that λ, given that every f_b has `common` from the other blocks.
std::vector<double> sums_given(const BlockProblem& problem, double lambda, double common) {
  const Setting& setting = problem.setting;
  const LossFunction loss(setting.loss);
  const double own = setting.inside - setting.outside;
  const double step_per_row = own / (lambda * static_cast<double>(setting.m));
  std::map<std::pair<Index, double>, double> known;  // Few sizes occur.
  std::vector<double> sums(problem.rows.size());
  for (std::size_t b = 0; b < sums.size(); ++b) {
    if (problem.rows[b] == 0) continue;
    const auto [entry, is_new] = known.try_emplace({problem.rows[b], problem.targets[b]});
    if (is_new) {
      const double step = step_per_row * static_cast<double>(problem.rows[b]);
      entry->second = shift(loss, problem.targets[b], common, step) / own;
    }
    sums[b] = entry->second;
  }
  return sums;
}

/// The optimum with no ball. S falls as c·S rises, but for c < 0 by less than 1/|c| times as much,
/// since the matrix is definite. So the excess rises for either sign of c.
std::vector<double> sums_given(const BlockProblem& problem, double lambda) {
  const double outside = problem.setting.outside;
  const auto excess = [&](double common) {
    return common - outside * total(sums_given(problem, lambda, common));
  };
  const double first = outside == 0 ? 0 : std::abs(excess(0));
  return sums_given(problem, lambda, first == 0 ? 0 : root_near_zero(excess, first));
}

}  // namespace

double shift(const LossFunction& loss, double y, double from, double step) {
  DualTerm term = loss.dual(y);
  if (term.curve != nullptr) {
    return root_near_zero([&](double v) { return v - step * term.response(from + v).t; },
                          std::min(step, 1.0));
  }
  // By duality v = step·t, where t maximises gain(t) − t·from − step·t²/2.
  term.curvature += step / 2;
  return step * term.response(from).t;
}

double BlockProblem::squared_norm(std::span<const double> sums) const {
  const double sum = total(sums);
  const double squares = std::inner_product(sums.begin(), sums.end(), sums.begin(), 0.0);
  return (setting.inside - setting.outside) * squares + setting.outside * sum * sum;
}

double BlockProblem::objective(std::span<const double> sums) const {
  const LossFunction loss(setting.loss);
  const double common = setting.outside * total(sums);
  double losses = 0;
  for (std::size_t b = 0; b < sums.size(); ++b) {
    const double value = (setting.inside - setting.outside) * sums[b] + common;
    losses += static_cast<double>(rows[b]) * loss(value, targets[b]);
  }
  return losses / static_cast<double>(setting.m) + setting.lambda / 2 * squared_norm(sums);
}

std::vector<double> BlockProblem::solve() const {
  // A ball acts as a larger λ, and the norm falls as that grows.
  double low = std::max(setting.lambda, least_lambda);
  double high = 1e120;
  const double radius = setting.radius.value_or(infinity);
  const auto is_inside = [&](const std::vector<double>& sums) {
    return squared_norm(sums) <= radius * radius;
  };
  if (std::vector<double> sums = sums_given(*this, low); is_inside(sums)) return sums;
  constexpr int halvings = 64;
  for (int k = 0; k < halvings; ++k) {
    const double middle = std::sqrt(low * high);
    (is_inside(sums_given(*this, middle)) ? high : low) = middle;
  }
  return sums_given(*this, high);
}

bool BlockProblem::is_held_back(std::span<const double> best) const {
  if (!setting.radius) return false;
  const double free = objective(sums_given(*this, std::max(setting.lambda, least_lambda)));
  const double at_zero = objective(std::vector<double>(rows.size()));
  return objective(best) - free > 1e-12 * std::abs(at_zero);
}

}  // namespace mercer::lab

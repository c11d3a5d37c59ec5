#include "solvers/nu.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "solvers/box_qp.h"
#include "solvers/values.h"

namespace mercer {
namespace {

/// Neither form with a fixed mass can start from 0.
void spread_mass(Gram& gram, const Subproblem& problem, const SolverSettings& settings,
                 Iterate& iterate) {
  std::vector<double> start(problem.size());
  problem.make_feasible(start);
  const Precision precision = settings.float64 ? Precision::float64 : gram.traits().fastest;
  move_coefficients(gram, iterate, std::move(start),
                    {precision, 1e-5 * box_tolerance(problem, settings)});
}

/// Returns the violation that the iterate is known to be within.
double sharpen_margin(Gram& gram, const Subproblem& problem, const SolverSettings& settings,
                      Iterate& iterate) {
  const double asked = settings.tolerance.value_or(default_box_tolerance);
  const double unit = box_tolerance(problem, settings) / asked;
  SolverSettings sharper = settings;
  const Index most_steps = 10 * iterate.iterations + 20 * problem.size() + 50'000;
  sharper.max_iterations = std::min(settings.max_iterations.value_or(most_steps), most_steps);
  double met = asked * unit;
  while (iterate.stop == StopReason::converged && met > 2 * asked * iterate.learned &&
         met > 1e-6 * asked * unit) {
    const double next = std::max(asked * iterate.learned, met / 30);
    sharper.tolerance = next / unit;
    Iterate trial = iterate;
    solve_box_qp(gram, problem, sharper, trial);
    if (trial.stop != StopReason::converged) break;
    iterate = std::move(trial);
    met = next;
  }
  return met;
}

/// At the optimum, only a row whose coefficient is at its bound lies outside. The others with a
/// coefficient lie on the boundary, which the solver leaves them either side of, and one of them
/// may stand for any number of equal rows. This lowers ρ, by about the tolerance at most, until
/// they are inside however a prediction rounds.
void take_in_boundary(const Subproblem& problem, Iterate& iterate) {
  for (Index i = 0; i < problem.size(); ++i) {
    if (iterate.coefficients[i] >= (1 - 1e-12) * problem.c * problem.weights[i]) continue;
    const double rounding = error_deviations * std::sqrt(iterate.variances[i]) + iterate.left_out +
                            1e-12 * std::abs(iterate.values[i]) +
                            std::numeric_limits<double>::min();
    iterate.intercept = std::max(iterate.intercept, rounding - iterate.values[i]);
  }
}

}  // namespace

void solve_nu(Gram& gram, const Subproblem& problem, const SolverSettings& settings,
              Iterate& iterate) {
  restore_mass(problem, iterate);
  if (problem.has_fixed_mass() && std::ranges::none_of(iterate.coefficients, std::identity())) {
    try {
      spread_mass(gram, problem, settings, iterate);
    } catch (const Interrupted& interruption) {
      iterate.stop = interruption.reason;
      return;
    }
  }
  solve_box_qp(gram, problem, settings, iterate);
  if (problem.form == Form::one_class && iterate.stop == StopReason::converged) {
    take_in_boundary(problem, iterate);
  }
  if (problem.form != Form::margin) return;
  const double violation = sharpen_margin(gram, problem, settings, iterate);
  iterate.lacks_margin = iterate.stop == StopReason::converged && iterate.learned < 2 * violation;
  iterate.learned = std::max(iterate.learned, violation);
  iterate.scale(1 / iterate.learned);
}

void restore_mass(const Subproblem& problem, Iterate& iterate) {
  if (problem.form != Form::margin || !(iterate.learned > 0)) return;
  iterate.scale(std::exchange(iterate.learned, 0));
  // The division and this product may have rounded a variable off its bound.
  for (Index i = 0; i < problem.size(); ++i) {
    double& a = iterate.coefficients[i];
    const double bound = problem.weights[i];
    if (std::abs(std::abs(a) - bound) <= 1e-15 * bound) a = std::copysign(bound, a);
  }
}

std::vector<double> mass_on_worst_rows(const Subproblem& problem, const Iterate& model) {
  const auto shortfall = [&](Index i) {
    return problem.pull() * problem.targets[i] - model.values[i] - model.intercept;
  };
  std::vector<Index> order = all_indices(problem.size());
  std::ranges::sort(order, std::greater(), shortfall);
  std::vector<double> point(problem.size());
  const double share = problem.form == Form::one_class ? problem.mass() : problem.mass() / 2;
  for (const double sign : {1.0, -1.0}) {
    std::vector<Index> rows = order;
    if (problem.form == Form::tube) {
      std::erase_if(rows, [&](Index i) { return !(sign * shortfall(i) > 0); });
    }
    problem.set_side(point, sign, share, rows);
    std::ranges::reverse(order);
  }
  return point;
}

}  // namespace mercer

#include "solvers/dual.h"

#include "solvers/ball.h"
#include "solvers/box_qp.h"
#include "solvers/logistic_newton.h"
#include "solvers/nu.h"
#include "solvers/ridge.h"
#include "solvers/values.h"

namespace mercer {
namespace {

/// The linear loss's dual has one feasible point. Only a ball needs its values.
void solve_linear_loss(Gram& gram, const Subproblem& problem, bool needs_values, Iterate& iterate) {
  std::vector<double> solution(problem.size());
  problem.make_feasible(solution);
  if (!needs_values) {
    iterate.coefficients = std::move(solution);
    iterate.has_values = false;
  } else if (iterate.iterations == 0) {
    try {
      iterate = start_from(gram, problem, std::move(solution));
      iterate.iterations = 1;
    } catch (const Interrupted& interruption) {
      iterate.stop = interruption.reason;
    }
  }
}

void solve_without_ball(Gram& gram, const Subproblem& problem, const SolverSettings& settings,
                        bool needs_values, Iterate& iterate) {
  iterate.stop = StopReason::converged;
  if (problem.loss.is<LinearLoss>()) {
    solve_linear_loss(gram, problem, needs_values, iterate);
  } else if (problem.form != Form::plain) {
    solve_nu(gram, problem, settings, iterate);
  } else if (problem.loss.is<Logistic>()) {
    solve_logistic(gram, problem, settings, iterate);
  } else if (!problem.loss.is<Squared>()) {
    solve_box_qp(gram, problem, settings, iterate);
  } else if (allows_whole_passes(gram, settings)) {
    solve_ridge(gram, {&problem, 1}, settings, {&iterate, 1});
  } else {
    // The largest residual is then held well below what ridge's own rule asks of their norm.
    SolverSettings by_columns = settings;
    by_columns.tolerance = settings.tolerance.value_or(default_ridge_tolerance) / 100;
    by_columns.max_iterations = settings.max_iterations.value_or(200 * problem.size());
    solve_box_qp(gram, problem, by_columns, iterate);
    // It is the budget that keeps out the solver which would have finished.
    if (iterate.stop == StopReason::iteration_limit && !settings.max_iterations)
      iterate.stop = StopReason::budget;
  }
}

/// Scales the model down as far as it takes to be surely inside.
void shrink_into_ball(const Subproblem& problem, Iterate& iterate) {
  const double norm = std::sqrt(squared_norm(iterate, error_deviations).most());
  if (norm <= problem.radius) return;
  iterate.scale(problem.radius / norm);
  if (problem.has_intercept) iterate.intercept = problem.best_intercept(iterate.values);
}

void solve_in_ball(Gram& gram, const Subproblem& problem, const SolverSettings& settings,
                   Iterate& best) {
  const double tolerance = settings.tolerance.value_or(
      problem.loss.is<Squared>() ? default_ridge_tolerance : default_box_tolerance);
  Iterate current = best.ball_c > 0 ? best : Iterate(problem.size());
  shrink_into_ball(problem, best);
  if (problem.has_intercept) best.intercept = problem.best_intercept(best.values);
  double best_gap = bounds_of(problem, best, error_deviations).gap();

  const auto solve = [&](const Subproblem& inner, double tightening) {
    if (current.ball_c > 0) current.scale(inner.c / current.ball_c);
    // This undoes rounding alone, except for the linear loss, whose one point comes with its
    // values.
    if (!problem.loss.is<LinearLoss>()) inner.make_feasible(current.coefficients);
    SolverSettings own = settings;
    own.tolerance = tolerance * tightening;
    solve_without_ball(gram, inner, own, true, current);
    current.ball_c = inner.c;
    if (!current.has_values) return BallTrial{current.stop, 0, 0, {.objective = infinity}};

    Iterate inside = current;
    shrink_into_ball(problem, inside);
    const Bounds bounds = bounds_of(problem, inside, error_deviations);
    if (bounds.gap() <= best_gap) {
      best_gap = bounds.gap();
      best = std::move(inside);
    }
    return BallTrial{current.stop, std::sqrt(squared_norm(current, error_deviations).most()),
                     bounds_of(inner, current, error_deviations).gap(), bounds};
  };
  const StopReason stop = search_ball(problem, current.ball_c, settings, solve);
  best.stop = stop;
  best.iterations = current.iterations;
}

}  // namespace

bool allows_whole_passes(const Gram& gram, const SolverSettings& settings) {
  const std::optional<Index> left = gram.meter().evaluations_left();
  const Index passes = settings.for_lower_bound ? 1 : 2;
  return !left || !settings.is_semidefinite || gram.traits().has_cheap_products ||
         *left >= passes * gram.cost(gram.size(), gram.size());
}

void solve_dual(Gram& gram, const Subproblem& problem, const SolverSettings& settings,
                Iterate& iterate) {
  if (std::isfinite(problem.radius)) {
    solve_in_ball(gram, problem, settings, iterate);
  } else {
    solve_without_ball(gram, problem, settings, settings.for_lower_bound, iterate);
  }
}

Iterate start_from(Gram& gram, const Subproblem& problem, std::vector<double> coefficients) {
  Iterate iterate(problem.size());
  problem.make_feasible(coefficients);
  iterate.coefficients = std::move(coefficients);
  recompute_values(gram, iterate, all_indices(problem.size()), 0);
  return iterate;
}

Iterate resume_from(Gram& gram, const Subproblem& problem, const SolverSettings& settings,
                    std::vector<double> coefficients) {
  if (problem.loss.is<Squared>() || settings.float64)
    return start_from(gram, problem, std::move(coefficients));
  Iterate iterate(problem.size());
  problem.make_feasible(coefficients);
  move_coefficients(gram, iterate, std::move(coefficients),
                    {gram.traits().fastest, 1e-4 * box_tolerance(problem, settings)});
  return iterate;
}

}  // namespace mercer

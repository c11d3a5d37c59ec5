#include "solvers/ball.h"

#include <numbers>

namespace mercer {
namespace {

/// In logarithms: x of C, and y of the norm over the radius.
class Secant {
 public:
  /// The root is at least |y| from x. If the bracket has no room for that, solves were too rough.
  [[nodiscard]] bool contradicts(double x, double y) const {
    return x - y / 2 <= low_ || x - y / 2 >= high_;
  }

  double next(double x, double y) {
    (y < 0 ? low_ : high_) = x;
    const double seen = (y - last_y_) / (x - last_x_);
    const double slope = std::isfinite(seen) ? std::clamp(seen, 1e-3, 1.0) : 1;
    last_x_ = x;
    last_y_ = y;
    const double to = x - std::clamp(y / slope, -std::numbers::ln10, std::numbers::ln10);
    return (to > low_ && to < high_) || std::isinf(high_ - low_) ? to : low_ / 2 + high_ / 2;
  }

 private:
  double low_ = -infinity;
  double high_ = infinity;
  double last_x_ = std::numeric_limits<double>::quiet_NaN();
  double last_y_ = 0;
};

/// Rows that pull apart, each with a dual variable of 1, reach the radius at about this C.
double guess_c(const Subproblem& problem) {
  const double weight = problem.total_weight();
  const double spread = problem.spread();
  const double pull = problem.loss.dual(1).curvature == 0 || spread == 0 ? 1 : spread;
  const Index rows = problem.comm.sum(problem.size());
  return problem.radius / (pull * std::max(weight, 1e-100) / std::sqrt(rows + 1));
}

}  // namespace

StopReason search_ball(const Subproblem& problem, double first_c, const SolverSettings& settings,
                       const BallSolver& solve) {
  const double tolerance = settings.tolerance.value_or(problem.loss.is<Squared>() ? 1e-4 : 1e-3);
  Subproblem inner = problem;
  inner.radius = infinity;
  // A large radius is often only a safeguard, and a large C is slow, so the search comes from
  // below.
  inner.c = std::min(problem.c, first_c > 0 ? first_c : std::min(guess_c(problem), 1.0));
  // An objective near 0 is measured against that of no model.
  const RowVector<double> zeros = problem.zeros();
  const double least_scale =
      1e-3 * problem.total_loss(zeros, problem.has_intercept ? problem.best_intercept(zeros) : 0);

  Secant secant;
  double tightening = 1;
  constexpr int most_trials = 100;
  for (int count = 0; count < most_trials; ++count) {
    const BallTrial trial = solve(inner, tightening);
    const double gap = trial.bounds.gap();
    const double scale = std::max(std::abs(trial.bounds.objective), least_scale);
    const bool is_stuck =
        trial.stop == StopReason::precision || trial.stop == StopReason::iteration_limit;
    if (trial.stop != StopReason::converged && !is_stuck) return trial.stop;
    if (gap <= tolerance * scale) return StopReason::converged;
    if (is_stuck || (inner.c == problem.c && trial.norm <= problem.radius)) return trial.stop;

    if (trial.bounds.allowance > gap / 2 && tightening < 1e-2) return StopReason::precision;

    const double y = std::log(std::max(trial.norm / problem.radius, 1e-100));
    if (trial.inner_gap + trial.bounds.allowance > gap / 2 ||
        secant.contradicts(std::log(inner.c), y)) {
      tightening /= 10;
      if (tightening < 1e-7) return StopReason::precision;
      secant = {};
    } else {
      inner.c = std::min(problem.c, std::exp(secant.next(std::log(inner.c), y)));
    }
  }
  return StopReason::iteration_limit;
}

}  // namespace mercer

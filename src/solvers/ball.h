/// A norm ball, by a search on its multiplier.
///
/// The solution in the ball is that of the problem without it at some smaller C, and its norm rises
/// with C, by no more than in proportion. So this takes secant steps on log ‖f‖ against log C, kept
/// within a bracket. It stops on the gap, not on the norm, since the ball may not bind.
#pragma once

#include <functional>

#include "solvers/bounds.h"

namespace mercer {

struct BallTrial {
  StopReason stop;
  double norm = 0;       ///< Of the solution without the ball,
  double inner_gap = 0;  ///< and its gap there.
  Bounds bounds{};       ///< Of that solution, shrunk into the ball.
};

/// Solves `inner`, warm-started from the last solution, to a tolerance that is multiplied by
/// `tightening`, and keeps the result if it is the best so far.
using BallSolver = std::function<BallTrial(const Subproblem& inner, double tightening)>;

/// Converged means a gap of at most the tolerance times the objective, or a solution at the
/// problem's own C that lies in the ball. `first_c` is 0 if there is no better guess than its own.
///
/// Where λ = 0 and the ball does not bind, the gap falls only as 1/C while rounding grows with C.
/// So the squared loss's default tolerance is here 10⁻⁴.
[[nodiscard]] StopReason search_ball(const Subproblem& problem, double first_c,
                                     const SolverSettings& settings, const BallSolver& solve);

}  // namespace mercer

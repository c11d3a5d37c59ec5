/// A subproblem in the primal, over f = Φ·w with ‖f‖ = ‖w‖: what Nyström's method and random
/// features leave to solve.
///
/// Method     Newton's, with an exact line search. A piecewise linear loss is smoothed around the
///            last dual point, ever more sharply, which is the augmented Lagrangian method: the
///            smoothing vanishes from the solution without having to vanish from the loss.
/// Stopping   On the duality gap within the span of Φ, relative to the objective: a tenth of the
///            tolerance for a piecewise linear loss, and its square for a smooth one.
/// Cost       For each step, two passes over Φ and a Newton system on the rows where the loss
///            bends. The ranks add up that system, one gradient, and a few dozen numbers.
/// Reference  Rockafellar, Augmented Lagrangians and applications of the proximal point algorithm
///            in convex programming, 1976.
#pragma once

#include <vector>

#include "solvers/bounds.h"
#include "solvers/hessian.h"
#include "solvers/subproblem.h"

namespace mercer {

/// A model and a dual point. Neither need be the other's.
struct LinearIterate {
  LinearIterate(const Subproblem& problem, Index rank)
      : weights(rank), values(problem.zeros()), duals(problem.zeros()), pull(rank) {}

  std::vector<double> weights;  ///< w
  RowVector<double> values;     ///< Φ·w
  double intercept = 0;
  RowVector<double> duals;   ///< v, with v_i/weight_i in its range, and balanced.
  std::vector<double> pull;  ///< Φᵀ·v
  Index iterations = 0;
  StopReason stop = StopReason::converged;
};

/// Both sides of the gap, for the kernel Φ·Φᵀ.
[[nodiscard]] Bounds bounds_in_span(const Subproblem& problem, const LinearIterate& at);

/// The gap, relative to the objective, at which it stops for that tolerance.
[[nodiscard]] double primal_goal(const Subproblem& problem, std::optional<double> asked);

/// `rows` are the design's, rising, one for each of the problem's. Problems that differ in their
/// targets alone may share the factor in `hessian`. A limit gives the model reached so far.
/// Unless there is a ball, it keeps its state in the settings' journal, and resumes from there.
[[nodiscard]] LinearIterate solve_primal(const Design& design, Indices rows,
                                         const Subproblem& problem, const SolverSettings& settings,
                                         Hessian& hessian, Meter& meter);

/// The words that it keeps for each row.
inline constexpr Index primal_words_per_row = 40;

}  // namespace mercer

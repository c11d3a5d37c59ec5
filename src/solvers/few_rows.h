/// A linear model on a few rows, as a pair of small classes is, by SMO on their own matrix Φ·Φᵀ.
/// Newton's method would factor a system of the whole rank in each of its dozens of steps.
#pragma once

#include <optional>

#include "solvers/newton.h"

namespace mercer {

/// Empty unless the problem suits it, and it reaches that gap, relative to the objective, in some
/// steps for each row. The other arguments are those of `solve_primal`.
[[nodiscard]] std::optional<LinearIterate> solve_few_rows(const Design& design, Indices rows,
                                                          const Subproblem& problem, double goal,
                                                          Meter& meter);

}  // namespace mercer

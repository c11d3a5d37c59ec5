/// The dual of subproblem.h, with no ball, by working sets.
///
/// Method     Each round takes a few hundred to a few thousand variables, runs SMO on their block
///            to a fraction of the present violation, and updates the values of the active rows
///            with only the columns that moved. Newton steps finish a round in which SMO zigzags. A
///            small problem starts with one round on all its rows.
/// Stopping   LIBSVM's rule: no slope up exceeds a slope down by more than the tolerance, on all
///            the rows, and here also after allowing for the rounding error of each value.
/// Precision  Rounds run in float32 where the operator allows. They stop at the tolerance or at the
///            values' rounding, if that is larger. Rows that leave the rule in doubt are recomputed
///            in float64, and the solve resumes. If the doubt does not fall, the rounds change to
///            float64.
/// Cost       O(rows) memory, besides the block, and the operator's cache and copies.
#pragma once

#include "gram/gram.h"
#include "solvers/subproblem.h"

namespace mercer {

inline constexpr double default_box_tolerance = 1e-3;

/// The settings' tolerance, scaled down for targets that span less than 1, which it would swamp.
[[nodiscard]] double box_tolerance(const Subproblem& problem, const SolverSettings& settings);

/// Continues from `iterate`, which must have its values, and sets its stop reason.
void solve_box_qp(Gram& gram, const Subproblem& problem, const SolverSettings& settings,
                  Iterate& iterate);

/// The least `memory_bytes` that it keeps to.
[[nodiscard]] Index least_box_memory(Index rows);

}  // namespace mercer

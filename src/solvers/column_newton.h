/// Any loss with the linear kernel, solved for the weights of the columns.
///
/// Problem   That of subproblem.h, in its plain form, with a finite C and no ball.
/// Method    newton.h, whose steps do not depend on the columns' scales. With an intercept the
///           columns are centred, which changes only the intercept, so nor do they on the offsets.
/// Cost      Some tens of steps, each of rows·columns² flops and a few evaluations for each row.
#pragma once

#include "compute/meter.h"
#include "solvers/column_weights.h"

namespace mercer {

/// What it takes for that many rows and columns.
[[nodiscard]] Index column_newton_bytes(Index rows, Index columns);

/// `rows` of x are the problem's. Throws Interrupted if a limit leaves no pass for the bounds.
[[nodiscard]] ColumnWeights solve_column_newton(const MatrixView& x, Indices rows,
                                                const Subproblem& problem,
                                                std::optional<double> tolerance, Meter& meter);

}  // namespace mercer

/// Ridge regression with the linear kernel, solved for the weights of the columns.
///
/// Problem   That of subproblem.h, for the squared loss and no ball: with alpha = 1/(2C), minimise
///           Σ w_i (y_i − v·x_i − b)² + alpha·‖v‖².
/// Method    Newton's steps, with half the Hessian RᵀR from column_factor.h. One is exact but for
///           rounding, which the next ones take out.
/// Stopping  With g for half the gradient, the objective is ‖R⁻ᵀ·g‖² above its least. The root of
///           that bounds the weighted norm of the predictions' errors, as ridge.h's residual does,
///           and is held to the same tolerance after allowing for rounding.
#pragma once

#include "solvers/column_factor.h"
#include "solvers/column_weights.h"

namespace mercer {

/// `rows` of x are the problem's, and `factor` is theirs, with a `relative_error` below 1.
/// Throws Interrupted.
[[nodiscard]] ColumnWeights solve_column_ridge(const ColumnFactor& factor, double relative_error,
                                               const MatrixView& x, Indices rows,
                                               const Subproblem& problem, double tolerance,
                                               Meter& meter);

}  // namespace mercer

/// Kernel ridge: the dual of the squared loss (subproblem.h).
///
/// Problem    (K + R)·a + b = y, with R_ii = 1/(2C·w_i), and either Σ a = 0 or b = 0.
/// Method     Cholesky's factor with iterative refinement where that is cheaper and fits; otherwise
///            conjugate gradients on fused products with a low-rank preconditioner. Conjugate
///            gradients give way to the factor once they have cost as much as it would.
///            Jitter goes into the factor only, never into the problem.
/// Stopping   The weighted norm of the true residual, plus that of its rounding error, is at most
///            the tolerance times that of y (less its mean, if there is an intercept).
/// Reference  Saad, Iterative Methods for Sparse Linear Systems, 2nd ed., §9.2.
#pragma once

#include <span>

#include "gram/gram.h"
#include "solvers/subproblem.h"

namespace mercer {

inline constexpr double default_ridge_tolerance = 1e-6;

/// Solves problems that differ in their targets alone, sharing each pass over K. Continues from
/// the iterates, which must have their values, and leaves in each the best that it saw.
void solve_ridge(Gram& gram, std::span<const Subproblem> problems, const SolverSettings& settings,
                 std::span<Iterate> iterates);

}  // namespace mercer

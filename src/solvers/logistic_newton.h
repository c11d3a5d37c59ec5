/// The logistic loss's dual. Working sets suit it badly, as every variable is free, and so each of
/// their sweeps computes the whole matrix. On many rows, Newton's method takes it close to the
/// optimum first, and they only check and finish.
///
/// Method     Iteratively reweighted least squares: around margins u, with t = −ℓ′(u) and
///            h = C·w·ℓ″(u), it solves (K + 1/h)·a + b = u + t/ℓ″(u). The first steps put a
///            low-rank F·Fᵀ in the place of K, and cost no pass. The last few take conjugate
///            gradients on K itself, which that factor preconditions.
/// Cost       n·rank entries, and about eight triangles of K. The factor takes the cache's memory.
#pragma once

#include "gram/gram.h"
#include "solvers/subproblem.h"

namespace mercer {

/// As `solve_box_qp`, with the same stopping rule.
void solve_logistic(Gram& gram, const Subproblem& problem, const SolverSettings& settings,
                    Iterate& iterate);

}  // namespace mercer

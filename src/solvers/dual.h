/// Any subproblem on the true kernel: hands it to the solver for its loss, within its ball.
#pragma once

#include "gram/gram.h"
#include "solvers/subproblem.h"

namespace mercer {

/// Continues from `iterate`, which must have its values, and sets its stop reason.
void solve_dual(Gram& gram, const Subproblem& problem, const SolverSettings& settings,
                Iterate& iterate);

/// Whether the budget allows ridge its passes over the whole matrix. If not, it goes by working
/// sets like the other losses, which make use of any number of columns.
[[nodiscard]] bool allows_whole_passes(const Gram& gram, const SolverSettings& settings);

/// The iterate of these coefficients, made feasible. Throws Interrupted.
[[nodiscard]] Iterate start_from(Gram& gram, const Subproblem& problem,
                                 std::vector<double> coefficients);
/// The same, with values only as accurate as the solver's own updates would have left them.
[[nodiscard]] Iterate resume_from(Gram& gram, const Subproblem& problem,
                                  const SolverSettings& settings, std::vector<double> coefficients);

}  // namespace mercer

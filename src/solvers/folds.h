/// Cross-validation that starts from the solution on all the rows.
///
/// A fold's rows get the weight 0 and stay in the problem, so every fold has the same operator and
/// cache, and the solver keeps their values up to date as it does all others. Only the columns of
/// the variables that then move are computed: no fold pays for finding the support vectors again.
#pragma once

#include "gram/gram.h"
#include "solvers/subproblem.h"

namespace mercer {

/// For each row, f + b of the solution without its fold. A classifier's five folds are stratified.
/// It needs a piecewise linear loss, no ball and two rows of each class. Empty if interrupted.
[[nodiscard]] std::vector<double> held_out_values(Gram& gram, const Subproblem& problem,
                                                  const SolverSettings& settings,
                                                  const Iterate& solution);

}  // namespace mercer

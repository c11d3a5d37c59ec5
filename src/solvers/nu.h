/// The nu forms of mercer/problem.h. Each has the box dual of its plain form, with the mass Σ|a|
/// tied to M = C·ν·Σw. The multiplier of that constraint is what the form learns.
///
///     margin      maximise −aᵀKa/2        with Σa = 0 and Σ|a| = M     ρ
///     tube        maximise yᵀa − aᵀKa/2   with Σa = 0 and Σ|a| ≤ M     ε
///     one class   maximise −aᵀKa/2        with Σa = M                  ρ = −b
///
/// Outside the solver, the margin form's iterate is divided by ρ, as its model is.
///
/// Reference  Schölkopf, Smola, Williamson and Bartlett, New support vector algorithms, Neural
///            Computation 12, 2000.
#pragma once

#include "gram/gram.h"
#include "solvers/subproblem.h"

namespace mercer {

/// Continues from `iterate`, which is feasible or all 0 and has its values.
///
/// LIBSVM's rule is met before the division by ρ, which magnifies the violation if ρ < 1. So the
/// solver then continues, for a bounded number of steps, until the divided model meets it too.
void solve_nu(Gram& gram, const Subproblem& problem, const SolverSettings& settings,
              Iterate& iterate);

/// Undoes the division by ρ. Other iterates stay as they are.
void restore_mass(const Subproblem& problem, Iterate& iterate);

/// A dual point for a model that is none: all the mass, on the rows that it fits worst.
[[nodiscard]] std::vector<double> mass_on_worst_rows(const Subproblem& problem,
                                                     const Iterate& model);

}  // namespace mercer

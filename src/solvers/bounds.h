/// The objective of a model and a lower bound on the optimum, by weak duality.
#pragma once

#include <algorithm>
#include <cmath>

#include "solvers/subproblem.h"

namespace mercer {

/// In the subproblem's units. They add up over subproblems.
struct Bounds {
  double objective = 0;  ///< As computed.
  double loss = 0;       ///< Its first term.
  double lower = 0;      ///< At most the optimum, after allowing for rounding. May be −∞.
  double allowance = 0;  ///< The most by which rounding can have lowered `objective`.

  [[nodiscard]] double gap() const { return objective - lower; }
  /// Whether a model is so near to its optimum that it should predict about as well.
  [[nodiscard]] bool is_nearly_solved() const { return gap() < 0.1 * std::abs(objective); }
  Bounds& operator+=(const Bounds& other) {
    objective += other.objective;
    loss += other.loss;
    lower += other.lower;
    allowance += other.allowance;
    return *this;
  }
};

/// aᵀKa, and the most by which it may be wrong.
struct SquaredNorm {
  double value = 0;
  double error = 0;
  [[nodiscard]] double most() const { return std::max(value + error, 0.0); }
};

/// What bounds need of an iterate, wherever its arrays are.
struct IterateView {
  std::span<const double> coefficients;
  std::span<const double> values;
  std::span<const double> variances;
  double intercept = 0;
  double left_out = 0;
};

/// Each of the iterate's values is taken to be within that many `deviations` of the truth.
[[nodiscard]] SquaredNorm squared_norm(const Iterate& iterate, double deviations);

/// Whether aᵀKa is below 0 by more than float32 entries could explain, which proves K indefinite.
[[nodiscard]] bool is_clearly_negative(const Iterate& iterate);

struct DualBound {
  double value;
  double multiple;  ///< The θ that gave it.
};

/// The largest, over the feasible θ ≥ 0, of
///
///     D(θ) = Σ w_i gain_i(θ·a_i/w_i) − h(θ·√norm),   h(s) = max over r ≤ R of r·s − r²/(2C),
///
/// less its rounding error, and at least 0 unless the loss can be negative. So only the signs and
/// the zero sum of a need be right. K must be positive semi-definite, and `norm` at least aᵀKa.
/// `intercept` is a good one: it takes up what rounding has left of Σ a.
[[nodiscard]] DualBound dual_bound(const Subproblem& problem, std::span<const double> coefficients,
                                   double norm, double intercept, double most_theta = infinity);

/// Both sides for an iterate. A model whose coefficients are not the iterate's has its norm
/// `outside`. Cost: O(rows), and no kernel entry.
[[nodiscard]] Bounds bounds_of(const Subproblem& problem, const Iterate& iterate, double deviations,
                               SquaredNorm outside = {});
/// The same for the plain form, on any number of ranks.
[[nodiscard]] Bounds plain_bounds(const Subproblem& problem, const IterateView& iterate,
                                  double deviations, SquaredNorm outside);

/// The dual of subproblem.h or nu.h at the iterate, as computed. It must have no ball.
[[nodiscard]] double dual_objective(const Subproblem& problem, const Iterate& iterate);

}  // namespace mercer

/// A hard problem, block by block (Lemma 2), and its exact optimum.
///
/// With β_b the sum of block b's coefficients, S the sum of them all, and entries of a inside the
/// blocks and c outside,
///
///     f_b = (a − c)·β_b + c·S,    ‖f‖² = Σ β_b·f_b,    P = Σ (rows_b/m)·ℓ(f_b, y_b) + (λ/2)‖f‖².
#pragma once

#include <mercer/lab.h>

#include "losses/loss.h"

namespace mercer::lab {

/// The v that minimises step·ℓ(from + v, y) + v²/2.
[[nodiscard]] double shift(const LossFunction& loss, double y, double from, double step);

struct BlockProblem {
  Setting setting;
  std::vector<Index> rows;      ///< In each block.
  std::vector<double> targets;  ///< Of each block.

  [[nodiscard]] double squared_norm(std::span<const double> sums) const;
  [[nodiscard]] double objective(std::span<const double> sums) const;
  /// The best β. Given λ and c·S, each block is one `shift`, and those two are found by searches.
  [[nodiscard]] std::vector<double> solve() const;
  /// Whether some β outside the ball is better than that one, by more than rounding.
  [[nodiscard]] bool is_held_back(std::span<const double> best) const;
};

}  // namespace mercer::lab

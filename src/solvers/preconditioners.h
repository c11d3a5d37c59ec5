/// Approximate inverses of K + R, with R a diagonal of ridges.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "compute/dense.h"
#include "gram/gram.h"
#include "solvers/partial_cholesky.h"

namespace mercer {

/// Cholesky's factor of K + R. Cost: one triangle of K, n³/3 flops and 4n² bytes.
[[nodiscard]] Cholesky factor_whole(Gram& gram, std::span<const double> ridges);

/// (F·Fᵀ + D)⁻¹, where F·Fᵀ ⪯ K comes from randomly pivoted Cholesky and D is R plus the diagonal
/// of what that leaves.
///
/// Cost       n·rank entries, 2n·rank² flops, and n·rank numbers in T; 4n·rank flops to apply.
template <Real T>
class LowRankInverse {
 public:
  /// Stops short of `most_rank` where more would cost more than the iterations that it saves.
  LowRankInverse(Gram& gram, std::span<const double> ridges, Index most_rank, std::uint64_t seed);
  [[nodiscard]] static Index bytes(Index order, Index rank);

  void solve(double* x) const;

 private:
  PartialCholesky<T> factor_;
  std::vector<double> inverse_;  ///< D⁻¹
  Cholesky core_{0};             ///< Of I + Fᵀ·D⁻¹·F.
};

}  // namespace mercer

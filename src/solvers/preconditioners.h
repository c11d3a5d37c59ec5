/// Approximate inverses of K + R, with R a diagonal of ridges.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "compute/dense.h"
#include "gram/gram.h"
#include "solvers/neighbour_factor.h"
#include "solvers/partial_cholesky.h"

namespace mercer {

/// Cholesky's factor of K + R. Cost: one triangle of K, n³/3 flops and 4n² bytes.
[[nodiscard]] Cholesky factor_whole(Gram& gram, std::span<const double> ridges);

/// (F·Fᵀ + D)⁻¹, where F·Fᵀ ⪯ K comes from randomly pivoted Cholesky. D is R, with the diagonal of
/// what that leaves if it leaves little else or, `with_neighbours`, the inverse of a
/// NeighbourFactor's GᵀG.
///
/// Cost       n·rank entries, 2n·rank² flops, and n·rank numbers in T; 4n·rank flops to apply.
template <Real T>
class LowRankInverse {
 public:
  /// Stops short of `most_rank` where more would cost more than the iterations that it saves.
  LowRankInverse(Gram& gram, std::span<const double> ridges, Index most_rank, bool with_neighbours,
                 std::uint64_t seed);
  [[nodiscard]] static Index bytes(Index order, Index rank);
  /// With neighbours, the rank is at most this, and it takes that many bytes.
  static constexpr Index trial_rank = 320;
  [[nodiscard]] static Index bytes_with_neighbours(Index order);

  /// About the largest eigenvalue that is left of K, over the first ridges.
  [[nodiscard]] double gain() const { return gain_; }

  /// Keeps the factor for other ridges, with the diagonal of what it leaves. Not with neighbours.
  void reweigh(Gram& gram, std::span<const double> ridges);

  void solve(double* x) const;

 private:
  void invert_ridges(Gram& gram, std::span<const double> ridges, bool with_remainder);
  void factor_core(Gram& gram);
  void whiten(Gram& gram, std::uint64_t seed);
  /// Of F, or with neighbours of G·F, for which D is the identity.
  [[nodiscard]] const T* row(Index i) const {
    return neighbours_ ? &whitened_[i * factor_.stride()] : factor_.row(i);
  }

  PartialCholesky<T> factor_;
  std::vector<double> inverse_;  ///< D⁻¹
  double gain_ = 0;
  std::optional<NeighbourFactor> neighbours_;
  Buffer<T> whitened_;
  Cholesky core_{0};  ///< Of I + Fᵀ·D⁻¹·F.
};

}  // namespace mercer

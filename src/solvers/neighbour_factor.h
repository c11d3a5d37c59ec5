/// A sparse G with GᵀG ≈ A⁻¹, where A = K − F·Fᵀ + R is what a low-rank factor leaves of K + R.
///
/// The rows are put in a random order. Row i of G is the standardised error of predicting row i
/// from the few earlier ones that are most like it, as in Vecchia's approximation of a Gaussian
/// process. For a rough kernel those screen off the rest, which no low rank can do.
///
/// Cost       One triangle of K, and for each row a small square of it.
/// Reference  Zhao, Xu, Huang, Chow and Xi, An adaptive factorized Nyström preconditioner for
///            regularized kernel matrices, 2024.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "solvers/partial_cholesky.h"

namespace mercer {

class NeighbourFactor {
 public:
  /// The entries in a row of G, of which the last is on the diagonal.
  static constexpr Index width = 32;

  template <Real T>
  NeighbourFactor(Gram& gram, const PartialCholesky<T>& low_rank, std::span<const double> ridges,
                  std::uint64_t seed);
  [[nodiscard]] static Index bytes(Index order);
  [[nodiscard]] static Index cost(Index order);

  [[nodiscard]] Indices columns(Index i) const {
    return Indices(columns_).subspan(i * width, width);
  }
  [[nodiscard]] const double* values(Index i) const { return &values_[i * width]; }
  /// Replace x by G·x, and by Gᵀ·x.
  void multiply(double* x) const;
  void multiply_transposed(double* x) const;

 private:
  void find_neighbours(Gram& gram, std::uint64_t seed);

  Index order_;
  std::vector<Index>
      columns_;  ///< One of the first rows repeats itself for the neighbours it lacks.
  std::vector<double> values_;
};

}  // namespace mercer

/// K ≈ F·Fᵀ from some of its columns, the pivots. K − F·Fᵀ stays positive semi-definite, and F·Fᵀ
/// is the Nyström approximation with the pivots as landmarks.
///
/// Pivots arrive a block at a time. Those that the block's earlier ones make redundant are turned
/// away before their columns are computed. Each pivot makes a function of unit norm, whose
/// coefficients are a row of L⁻¹, and rounding in K moves that norm by ε times their squares. So a
/// candidate is negligible if those, which a few random probes estimate, would be too large. That
/// is so whenever its remainder is small, and earlier after poor pivots.
///
/// Cost       n·rank entries, n·rank² flops and n·rank numbers.
/// Reference  Epperly, Tropp and Webber, Embrace rejection: kernel matrix approximation by
///            accelerated randomly pivoted Cholesky, 2024.
#pragma once

#include <array>
#include <functional>
#include <span>
#include <vector>

#include "compute/dense.h"
#include "compute/random.h"
#include "gram/gram.h"

namespace mercer {

/// F is computed and held in T.
template <Real T>
class PartialCholesky {
 public:
  /// `negligible` is the least share of its diagonal entry that a pivot's remainder can be.
  PartialCholesky(Gram& gram, Index capacity, double negligible);
  [[nodiscard]] static Index bytes(Index order, Index capacity);
  void reserve(Index capacity);

  [[nodiscard]] Index order() const { return gram_.size(); }
  [[nodiscard]] Index rank() const { return std::ssize(pivots_); }
  [[nodiscard]] const std::vector<Index>& pivots() const { return pivots_; }
  [[nodiscard]] const T* row(Index i) const { return &factor_[i * stride_]; }
  [[nodiscard]] Index stride() const { return stride_; }
  /// The diagonal of F·Fᵀ.
  [[nodiscard]] const std::vector<double>& explained() const { return explained_; }
  /// The L with L·Lᵀ = K on the first `rank` pivots.
  [[nodiscard]] Cholesky triangle(Index rank) const;

  /// About how many more pivots the capacity and the budget allow.
  [[nodiscard]] Index affordable() const;
  /// How many candidates the next block may have, within those.
  [[nodiscard]] Index room() const;

  // Each of these adds one block, and returns how many pivots it took. If one throws, the factor
  // stays as it was. The last two need the diagonal, and take none only when nothing is left.

  /// Those of at most room() candidates whose remainder is over that share of their diagonal.
  Index add(Indices candidates, double least_share);
  /// Pivots that fall as if drawn one by one, in proportion to remainder × weight.
  Index add_random(Random& random, std::span<const double> weights = {});
  /// The rows of the highest score(row, remainder), at most `most` of them, but for those that
  /// lose half their remainder to the ones before. Remainders far below the largest have to wait.
  Index add_best(const std::function<double(Index, double)>& score, Index most = dense_block);

  /// The diagonal of K − F·Fᵀ, or 0 where that is negligible.
  [[nodiscard]] double remainder(Index i) const;
  /// Whether the row is a pivot, or has been found negligible.
  [[nodiscard]] bool is_spent(Index i) const { return is_spent_[i] != 0; }
  /// No such row has a larger share of its diagonal left.
  [[nodiscard]] double largest_neglected() const { return largest_neglected_; }

 private:
  struct Block {
    std::vector<Index> pivots;
    std::vector<Index> neglected;
    std::vector<double> triangle;  ///< The transposed factor of their square of the remainder.
  };
  Index add(Indices candidates, std::span<const double> shares, double least_share = 0);
  [[nodiscard]] Block accept(Indices candidates, std::span<const double> shares,
                             double least_share);
  [[nodiscard]] bool extend_probes(Index candidate, std::span<const double> factor_row,
                                   double diagonal);
  void append_columns(const Block& block);
  [[nodiscard]] PackedRows<T> pack(Indices rows) const;

  Gram& gram_;
  double negligible_;
  Index capacity_ = 0;
  Index stride_ = 0;
  Index width_ = dense_block;  ///< Candidates for the next block: fewer while most are refused.
  Buffer<T> factor_;
  std::vector<Index> pivots_;
  std::vector<double> explained_;
  std::vector<char> is_spent_;
  double largest_neglected_ = negligible_;
  /// L⁻¹ times random vectors of the size of the diagonal's root.
  std::array<std::vector<double>, 4> probes_;
  Random random_{0};
};

}  // namespace mercer

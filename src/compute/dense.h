/// Dense factorisations in float64, on the library's own tiles and threads.
///
/// A threaded BLAS has one process-wide thread count and cannot be interrupted. These honour each
/// fit's own thread limit, and call `check`, which may throw, every few milliseconds.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "compute/buffer.h"
#include "compute/dense_matrix.h"
#include "compute/tiles.h"
#include "compute/vectors.h"

namespace mercer {

/// Factorisations advance by this many columns. It is a multiple of every panel width.
inline constexpr Index dense_block = 64;

/// Up to `dense_block` rows B, packed for the update C −= A·S·Bᵀ, where S is diagonal.
template <Real T>
class PackedRows {
 public:
  /// Each row has `depth` elements. An empty `diagonal` stands for the identity.
  PackedRows(std::span<const T* const> rows, Index depth, std::span<const double> diagonal = {});

  /// `c` has a row of `dense_block` entries, aligned for SIMD, for each row of `a`.
  void subtract(const T* a, Index a_stride, Tile<T> c) const;

 private:
  const TileRoutines<T>& routines_;
  Index depth_;
  Buffer<T> panels_;
};

/// Replaces `row` by x with x·S·Lᵀ = row. `pivots` is the transpose of the small triangle L, with
/// a stride of `dense_block`.
void divide_by_triangle(double* row, const double* pivots, std::span<const double> signs);
/// The same for many rows at once, on the tiles.
template <Real T>
void divide_by_triangle(Tile<T> rows, const T* pivots, std::span<const double> signs);

/// A symmetric matrix as L·S·Lᵀ, in place on one triangle, with S a diagonal of signs.
///
/// For a positive definite matrix S = I, and this is Cholesky's method. For any other it does not
/// pivot, so its caller must check the residual. Cost: n³/3 flops and 4n² bytes.
class Cholesky {
 public:
  explicit Cholesky(Index order);
  [[nodiscard]] static Index bytes(Index order);

  /// The rows of the lower triangle, to be filled before `factor`. They start as zeros. Each block
  /// of `dense_block` rows is a rectangle that reaches to the end of its diagonal square.
  [[nodiscard]] const std::vector<double*>& rows() { return rows_; }
  [[nodiscard]] const double* row(Index i) const { return rows_[i]; }
  [[nodiscard]] static Index stride(Index row) { return round_up(row + 1, dense_block) + 8; }

  void factor(const std::function<void()>& check);
  /// Before `factor`: adds Σ weights[k]·v_k·v_kᵀ, for the `vectors` v_k of `length` elements, to
  /// the leading square of that size. A few hundred terms at a time are summed in T.
  template <Real T>
  void add_outer_products(std::span<const T* const> vectors, Index length, const double* weights,
                          const std::function<void()>& check);
  /// The working memory of that.
  [[nodiscard]] static Index outer_product_bytes(Index length);

  [[nodiscard]] Index order() const { return order_; }
  [[nodiscard]] bool is_definite() const;
  /// Replace x by the matrix's inverse times x, by L⁻¹·x, and by L⁻ᵀ·x.
  void solve(double* x) const;
  void solve_lower(double* x) const;
  void solve_upper(double* x) const;
  /// `solve_lower` for many rows, which are aligned for SIMD and padded to whole blocks.
  /// Their elements before `from`, a multiple of the block, must be zeros.
  void solve_lower(Tile<double> rows, const std::function<void()>& check, Index from = 0) const;
  /// The diagonal of a definite matrix's inverse, in n³/3 flops and `inverse_batch` more rows.
  [[nodiscard]] std::vector<double> inverse_diagonal(const std::function<void()>& check) const;
  /// The whole inverse of a definite matrix, in 2n³/3 flops and 16n² bytes.
  [[nodiscard]] DenseMatrix inverse(const std::function<void()>& check) const;
  static constexpr Index inverse_batch = 4 * dense_block;

 private:
  void factor_square(Index first, Index count, double* transposed);

  Index order_;
  Buffer<double> values_;
  std::vector<double*> rows_;
  std::vector<double> signs_;
};

/// A pointer to each of `count` rows.
template <class T>
[[nodiscard]] std::vector<T*> row_pointers(T* values, Index count, Index stride) {
  std::vector<T*> pointers(count);
  for (Index i = 0; i < count; ++i) pointers[i] = values + i * stride;
  return pointers;
}

}  // namespace mercer

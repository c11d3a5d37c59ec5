/// Cholesky's factor RᵀR of a matrix that gains and loses rows, each in O(order²) flops.
///
/// Reference  Gill, Golub, Murray and Saunders, Methods for modifying matrix factorizations, 1974.
#pragma once

#include <initializer_list>
#include <span>

#include "compute/dense.h"

namespace mercer {

class UpdatedCholesky {
 public:
  UpdatedCholesky() = default;
  /// `start` is factored and definite. The order may grow to `capacity`.
  UpdatedCholesky(const Cholesky& start, Index capacity);
  [[nodiscard]] static Index bytes(Index capacity);

  [[nodiscard]] Index order() const { return order_; }

  /// Adds a last row and column, which it overwrites. It declines, and returns false, if it is full
  /// or the new pivot's square would not exceed `least`.
  bool append(std::span<double> entries, double least);
  /// Takes out row and column k. Each of `solved` is some R⁻ᵀ·x, and becomes that of x without
  /// its element k.
  void remove(Index k, std::initializer_list<double*> solved);

  /// Replace x by R⁻ᵀ·x, and by R⁻¹·x.
  void solve_lower(double* x) const;
  void solve_upper(double* x) const;

 private:
  /// Element (i, j) of R is row(i)[j], for j ≥ i − 1.
  [[nodiscard]] double* row(Index i) { return &values_[start(i)]; }
  [[nodiscard]] const double* row(Index i) const { return &values_[start(i)]; }
  [[nodiscard]] Index start(Index i) const { return i * capacity_ - i * (i - 1) / 2; }

  Index capacity_ = 0;
  Index order_ = 0;
  Buffer<double> values_;
};

}  // namespace mercer

/// Sums over long vectors in float64, chosen for the CPU at run time. Nothing need be aligned.
/// tests/cpp/tiles_test.cc holds their plain twins.
#pragma once

#include <mercer/matrix.h>

#include <span>

namespace mercer {

template <Real T>
struct VectorRoutines {
  double (*dot)(const T* x, const double* y, Index size);
  void (*add_scaled)(double* y, double factor, const T* x, Index size);
  /// With t_j = rows[j][first + i]·factors[j], adds Σ t_j to sums[i] and Σ t_j² to squares[i], for
  /// each i < size.
  void (*add_scaled_rows)(std::span<const T* const> rows, const double* factors, Index first,
                          Index size, double* sums, double* squares);
  /// Σ sign(x[i] − centre)·y[i], where the sign of 0 is 0.
  double (*signed_sum)(const T* x, double centre, const double* y, Index size);
  /// sums += factor·x, and errors += what that rounds away. Returns the sum of the terms' squares.
  double (*add_compensated)(double* sums, double* errors, double factor, const T* x, Index size);
};

template <Real T>
[[nodiscard]] const VectorRoutines<T>& vector_routines();

template <Real T>
[[nodiscard]] double dot(const T* x, const double* y, Index size) {
  return vector_routines<T>().dot(x, y, size);
}

/// y += factor·x.
template <Real T>
void add_scaled(double* y, double factor, const T* x, Index size) {
  vector_routines<T>().add_scaled(y, factor, x, size);
}

}  // namespace mercer

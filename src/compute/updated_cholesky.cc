#include "compute/updated_cholesky.h"

#include <algorithm>
#include <cmath>

#include "compute/vectors.h"

namespace mercer {

UpdatedCholesky::UpdatedCholesky(const Cholesky& start, Index capacity)
    : capacity_(capacity), order_(start.order()), values_(bytes(capacity) / bytes_of<double>) {
  constexpr Index together = 8;  // Rows that share the cache lines of their columns.
  for (Index first = 0; first < order_; first += together) {
    for (Index j = first; j < order_; ++j) {
      for (Index i = first; i < std::min(first + together, j + 1); ++i) row(i)[j] = start.row(j)[i];
    }
  }
}

Index UpdatedCholesky::bytes(Index capacity) {
  return bytes_of<double> * capacity * (capacity + 3) / 2;
}

bool UpdatedCholesky::append(std::span<double> entries, double least) {
  if (order_ == capacity_) return false;
  solve_lower(entries.data());
  const double square = entries[order_] - dot(entries.data(), entries.data(), order_);
  if (!(square > least)) return false;
  entries[order_] = std::sqrt(square);
  for (Index i = 0; i <= order_; ++i) row(i)[order_] = entries[i];
  ++order_;
  return true;
}

/// The later columns move up, which leaves one element under each diagonal. A rotation of two rows
/// clears it.
void UpdatedCholesky::remove(Index k, std::initializer_list<double*> solved) {
  --order_;
  for (Index i = 0; i <= k; ++i) std::copy(row(i) + k + 1, row(i) + order_ + 1, row(i) + k);
  for (Index i = k; i < order_; ++i) {
    double* upper = row(i);
    double* lower = row(i + 1);
    const double length = std::sqrt(upper[i] * upper[i] + lower[i + 1] * lower[i + 1]);
    const double cosine = upper[i] / length;
    const double sine = lower[i + 1] / length;
    const auto rotate = [=](double& above, double& below, double from_below) {
      below = cosine * from_below - sine * above;
      above = cosine * above + sine * from_below;
    };
    for (Index j = i; j < order_; ++j) rotate(upper[j], lower[j], lower[j + 1]);
    for (double* x : solved) rotate(x[i], x[i + 1], x[i + 1]);
  }
}

void UpdatedCholesky::solve_lower(double* x) const {
  const VectorRoutines<double>& vectors = vector_routines<double>();
  for (Index i = 0; i < order_; ++i) {
    x[i] /= row(i)[i];
    vectors.add_scaled(x + i + 1, -x[i], row(i) + i + 1, order_ - i - 1);
  }
}

void UpdatedCholesky::solve_upper(double* x) const {
  const VectorRoutines<double>& vectors = vector_routines<double>();
  for (Index i = order_ - 1; i >= 0; --i)
    x[i] = (x[i] - vectors.dot(row(i) + i + 1, x + i + 1, order_ - i - 1)) / row(i)[i];
}

}  // namespace mercer

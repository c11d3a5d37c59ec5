#include "solvers/centred_eigen.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "compute/dense.h"
#include "compute/parallel.h"
#include "compute/symmetric_eigen.h"
#include "kernels/kernels.h"

namespace mercer {
namespace {

/// Scales the row to a norm of 1, unless its norm is at most `least`.
bool make_unit(double* row, Index size, double least) {
  const double norm = std::sqrt(dot(row, row, size));
  if (!(norm > least)) return false;
  for (Index i = 0; i < size; ++i) row[i] /= norm;
  return true;
}

/// One round of Gram and Schmidt's method on unit rows, keeping those that are left above `least`.
Index orthonormalise_once(Rectangle<double> rows, Rectangle<const double> basis, bool centres,
                          double least, Meter& meter) {
  const auto check = [&] { meter.check(); };
  if (centres) centre_rows(rows);
  const DenseMatrix shares = product_of(rows, {basis, true}, check);
  add_product(rows, shares.all(), {basis, false, -1}, check);
  Index kept = 0;
  for (Index j = 0; j < rows.rows; ++j) {
    meter.check();
    if (!make_unit(rows[j], rows.columns, least)) continue;
    const double* unit = rows[j];
    parallel_for(rows.rows - j - 1, grain_for(2 * rows.columns), [&](Index begin, Index end) {
      for (Index k = j + 1 + begin; k < j + 1 + end; ++k) {
        add_scaled(rows[k], -dot(rows[k], unit, rows.columns), unit, rows.columns);
      }
    });
    if (kept < j) std::copy_n(unit, rows.columns, rows[kept]);
    ++kept;
  }
  return kept;
}

}  // namespace

double zero_level(const Eigenpairs& pairs, double share) {
  return std::max(pairs.values.empty() ? 0 : share * pairs.values.front(), pairs.rounding);
}

double largest_element(std::span<const double> values) {
  return std::ranges::max(values, {}, [](double x) { return std::abs(x); });
}

std::vector<double> centre_rows(Rectangle<double> rows) {
  std::vector<double> means(rows.rows);
  for (Index j = 0; j < rows.rows; ++j) {
    const std::span row(rows[j], rows.columns);
    means[j] = std::reduce(row.begin(), row.end()) / static_cast<double>(rows.columns);
    for (double& element : row) element -= means[j];
  }
  return means;
}

void add_noise(Rectangle<double> rows, double norm, Random& random) {
  const double width = norm * std::sqrt(12 / static_cast<double>(rows.columns));
  for (Index j = 0; j < rows.rows; ++j) {
    for (Index i = 0; i < rows.columns; ++i) rows[j][i] += width * (random.uniform() - 0.5);
  }
}

Index orthonormalise(Rectangle<double> rows, Rectangle<const double> basis, bool centres,
                     Meter& meter) {
  for (Index j = 0; j < rows.rows; ++j) {
    // Dividing by the largest element first keeps the squares in range.
    const std::span row(rows[j], rows.columns);
    const double largest = std::abs(largest_element(row));
    for (double& element : row) element = largest > 0 ? element / largest : 0;
    make_unit(rows[j], rows.columns, 0);
  }
  // What the first round leaves is orthogonal to within ε over its size, so the second suffices.
  const Index kept = orthonormalise_once(rows, basis, centres, 1e-10, meter);
  return orthonormalise_once(rows.with_rows(0, kept), basis, centres, 0.5, meter);
}

Eigenpairs dense_eigenpairs(Gram& gram, std::optional<Index> count, double share) {
  const Index size = gram.size();
  DenseMatrix matrix(size, size);
  gram.lower_triangle<double>(row_pointers(matrix[0], size, matrix.all().stride));
  std::vector<double> means(size);
  double mass = 0;
  for (Index i = 0; i < size; ++i) {
    const double* row = matrix[i];
    add_scaled(means.data(), 1, row, i);
    means[i] += std::reduce(row, row + i + 1);
    mass += std::abs(largest_element(std::span(row, i + 1)));
  }
  for (double& mean : means) mean /= static_cast<double>(size);
  const double grand_mean = std::reduce(means.begin(), means.end()) / static_cast<double>(size);
  if (!std::isfinite(4 * mass + grand_mean)) throw_kernel_overflow();
  for (Index i = 0; i < size; ++i) {
    for (Index j = 0; j <= i; ++j) matrix[i][j] -= means[i] - grand_mean + means[j];
  }

  const SymmetricEigen eigen(std::move(matrix), [&] { gram.meter().check(); });
  Eigenpairs pairs{.values = eigen.values(), .rounding = eigenvalue_rounding(mass)};
  const double zero = zero_level(pairs, share);
  const Index positive = std::ranges::count_if(pairs.values, [&](double x) { return x > zero; });
  const Index wanted = std::min(size, count.value_or(positive));
  // The values beyond the vectors stay, as they tell whether the kernel is indefinite.
  if (count) pairs.values.resize(wanted);
  pairs.vectors = eigen.vectors(wanted);
  // Rounding leaves some of the constant in a small value's vector, and K would magnify that.
  centre_rows(pairs.vectors.all().with_rows(0, std::min(wanted, positive)));
  for (Index j = 0; j < wanted; ++j)
    pairs.levels.push_back(dot(means.data(), pairs.vectors[j], size));
  return pairs;
}

}  // namespace mercer

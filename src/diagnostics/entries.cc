#include "diagnostics/entries.h"

#include <algorithm>
#include <cmath>

#include "compute/dense.h"
#include "gram/oracle.h"
#include "kernels/kernels.h"

namespace mercer::diagnostics {
namespace {

/// Some eighty units of float32's rounding.
constexpr double given_tolerance = 1e-5;
constexpr double least_formula_tolerance = 1e-10;

GivenEntries unchecked_entries(const Kernel& kernel) {
  return {kernel, 1 << 20, GivenEntries::NonFinite::keep};
}

void fill_from_formula(const MatrixView& x, const Kernel& kernel, Square& square, Meter& meter) {
  const Oracle oracle(x, kernel, 0);
  Gram gram = oracle.gram(square.rows, meter);
  const std::vector<Index> all = all_indices(square.size());
  gram.block<double>(all, all,
                     row_pointers(square.entries[0], square.size(), square.entries.all().stride));
  square.tolerance = least_formula_tolerance;
  for (const Index i : all) {
    square.scales[i] = gram.magnitude(i);
    square.tolerance = std::max(
        square.tolerance, 2 * error_deviations * gram.rounding(i, Precision::float64).relative);
  }
}

/// In strips, because a function that is handed one batch twice may compute only a triangle. One
/// whose values depend on the batch is then caught too, as K(i, j) and K(j, i) come from two calls.
void fill_as_given(const MatrixView& x, const Kernel& kernel, Square& square, Meter& meter) {
  const GivenEntries given = unchecked_entries(kernel);
  const Index size = square.size();
  const Index strip = std::min<Index>(ceil_div(size, 4), 256);
  for (Index first = 0; first < size; first += strip) {
    const Index count = std::min(strip, size - first);
    given.block(x, Indices(square.rows).subspan(first, count), x, square.rows,
                row_pointers(square.entries[first], count, square.entries.all().stride), meter);
    meter.set_progress(static_cast<double>(first + count) / static_cast<double>(size));
  }
  square.tolerance = given_tolerance;
  const auto* custom = std::get_if<Custom>(&kernel);
  if (custom == nullptr || !(custom->diagonal || custom->constant_diagonal)) return;
  square.declared.resize(size);
  given.diagonal(x, square.rows, square.declared.data(), meter);
}

/// A diagonal entry may be small by cancellation, as after centring, with an error like the
/// others'. So no scale is below the median one. Where that is 0, the largest entry stands in.
void raise_scales(Square& square) {
  std::vector<double> diagonal(square.size());
  double largest = 0;
  const auto size_of = [](double entry) { return std::isfinite(entry) ? std::abs(entry) : 0; };
  for (Index i = 0; i < square.size(); ++i) {
    diagonal[i] = size_of(square.entries[i][i]);
    square.scales[i] = std::max(square.scales[i], std::sqrt(diagonal[i]));
    for (Index j = 0; j < square.size(); ++j) {
      largest = std::max(largest, size_of(square.entries[i][j]));
    }
  }
  const auto median = diagonal.begin() + (square.size() - 1) / 2;
  std::ranges::nth_element(diagonal, median);
  // The last two terms keep every entry over its scales within the range of float64.
  const double least = std::max({*median > 0 ? *median : largest, 1e-200 * largest, 1e-300});
  for (double& scale : square.scales) scale = std::max(scale, std::sqrt(least));
}

}  // namespace

Index square_cost(const Kernel& kernel, Index rows) {
  const auto* custom = std::get_if<Custom>(&kernel);
  return rows * rows + (custom != nullptr && custom->diagonal ? diagonal_cost(kernel, rows) : 0);
}

Square measure_square(const MatrixView& x, const Kernel& kernel, std::vector<Index> rows,
                      std::optional<double> tolerance, Meter& meter) {
  const Index size = std::ssize(rows);
  Square square{.rows = std::move(rows),
                .entries = DenseMatrix(size, size),
                .scales = std::vector<double>(size)};
  (has_formula(kernel) ? fill_from_formula : fill_as_given)(x, kernel, square, meter);
  raise_scales(square);
  square.tolerance = tolerance.value_or(square.tolerance);
  return square;
}

Index diagonal_cost(const Kernel& kernel, Index rows) {
  return constant_diagonal(kernel) ? 0 : rows;
}

std::vector<double> measure_diagonal(const MatrixView& x, const Kernel& kernel, Meter& meter) {
  const std::optional<double> constant = constant_diagonal(kernel);
  std::vector<double> diagonal(x.rows(), constant.value_or(0));
  if (constant) return diagonal;
  if (has_formula(kernel))
    return Oracle(x, kernel, 0).gram(all_indices(x.rows()), meter).diagonal();
  unchecked_entries(kernel).diagonal(x, all_indices(x.rows()), diagonal.data(), meter);
  return diagonal;
}

}  // namespace mercer::diagnostics

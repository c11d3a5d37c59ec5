/// Gram operators to test, and their comparison with the plain matrix.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <cmath>

#include "gram/gram.h"
#include "gram/panels.h"
#include "twins.h"

namespace mercer::testing {

/// `kernel` may also be the rules of one that is not in the table.
Gram gram_of(const MatrixView& x, const auto& kernel, Meter& meter) {
  return {tile_source(Points(x, all_indices(x.rows()), kernel), meter), meter};
}

template <Real T>
std::vector<T> block_of(Gram& gram, Indices rows, Indices columns) {
  std::vector<T> values(rows.size() * columns.size());
  std::vector<T*> kernel_rows;
  kernel_rows.reserve(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) kernel_rows.push_back(&values[i * columns.size()]);
  gram.block<T>(rows, columns, kernel_rows);
  return values;
}

inline std::vector<Index> every(Index step, Index count) {
  std::vector<Index> indices;
  for (Index i = count - 1; i >= 0; i -= step) indices.push_back(i);
  return indices;
}

/// The products' own estimates of their rounding are the tolerance, so this tests those too.
inline void expect_products_match(Gram& gram, const std::vector<double>& plain, Precision precision,
                                  Index count) {
  const std::vector<Index> rows = every(2, gram.size());
  const std::vector<Index> columns = every(1, gram.size() - 3);
  const std::vector<double> vectors = random_vector(count * std::ssize(columns), 7);
  const Product product = gram.product(rows, columns, vectors, precision);
  for (Index r = 0, at = 0; r < count; ++r) {
    for (const Index i : rows) {
      long double expected = 0;
      double size = 1;
      for (Index j = 0; j < std::ssize(columns); ++j) {
        const long double entry = plain[i * gram.size() + columns[j]];
        expected += entry * vectors[r * columns.size() + j];
        size += std::abs(plain[i * gram.size() + columns[j]]);
      }
      const double allowed = error_deviations * std::sqrt(product.variances[at]);
      ASSERT_NEAR(product.values[at++], static_cast<double>(expected), allowed);
      ASSERT_LT(allowed, (precision == Precision::float32 ? 1e-4 : 1e-9) * size);
    }
  }
}

void expect_operator_matches(const MatrixView& x, const auto& kernel,
                             const std::vector<double>& plain) {
  Meter meter;
  Gram gram = gram_of(x, kernel, meter);
  const Index n = gram.size();
  const double largest = std::max(std::ranges::max(plain), -std::ranges::min(plain));
  for (Index i = 0; i < n; ++i) ASSERT_NEAR(gram.diagonal()[i], plain[i * n + i], 1e-13 * largest);
  // Few rows take the transposed path.
  for (const std::vector<Index>& rows : {every(1, n), every(17, n)}) {
    const std::vector<Index> columns = every(1, n);
    const std::vector<double> wide = block_of<double>(gram, rows, columns);
    const bool has_narrow = gram.traits().fastest == Precision::float32;
    const auto narrow = has_narrow ? block_of<float>(gram, rows, columns) : std::vector<float>();
    for (std::size_t e = 0; e < wide.size(); ++e) {
      const double expected = plain[rows[e / n] * n + columns[e % n]];
      ASSERT_NEAR(wide[e], expected, 1e-12 * largest);
      ASSERT_NEAR(has_narrow ? narrow[e] : expected, expected, 1e-5 * largest);
    }
  }
  expect_products_match(gram, plain, gram.traits().fastest, 1);
  expect_products_match(gram, plain, Precision::float64, 3);
  expect_products_match(gram, plain, gram.traits().fastest, many_vectors + 1);
}

/// Counts the entries that are really asked of a source.
class CountingSource final : public Source {
 public:
  explicit CountingSource(const MatrixView& x)
      : inner_(tile_source(Points(x, all_indices(x.rows()), Gaussian{1}), unlimited_)) {}
  [[nodiscard]] Traits traits() const override { return inner_->traits(); }
  void diagonal(Indices rows, double* out, Meter& meter) const override {
    inner_->diagonal(rows, out, meter);
  }
  [[nodiscard]] double magnitude(Index j) const override { return inner_->magnitude(j); }
  [[nodiscard]] RowRounding rounding(Index i, Precision precision) const override {
    return inner_->rounding(i, precision);
  }
  void block(Indices rows, Indices columns, RowPointers<float> out, Meter& meter) const override {
    entries += std::ssize(rows) * std::ssize(columns);
    inner_->block(rows, columns, out, meter);
  }
  void block(Indices rows, Indices columns, RowPointers<double> out, Meter& meter) const override {
    entries += std::ssize(rows) * std::ssize(columns);
    inner_->block(rows, columns, out, meter);
  }
  Index product(Indices rows, Indices columns, Precision precision, ProductArrays arrays,
                Meter& meter) const override {
    entries += std::ssize(rows) * std::ssize(columns);
    return inner_->product(rows, columns, precision, arrays, meter);
  }
  mutable std::atomic<Index> entries = 0;

 private:
  Meter unlimited_;
  std::shared_ptr<const Source> inner_;
};

}  // namespace mercer::testing

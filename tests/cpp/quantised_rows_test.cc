// Entries in integers, beside the kernels' formulas.
#include "gram/quantised_rows.h"

#include <gtest/gtest.h>

#include <cmath>

#include "operators.h"

namespace mercer::testing {
namespace {

/// Features origin + step·k, for k from 0 to `top`. Two rows are at the extremes.
Data on_grid(Index columns, double origin, double step, double top) {
  Data x = random_data(70, columns, 1);
  for (double& value : x.values) value = origin + step * std::round(std::abs(value) * top);
  std::fill_n(x.values.begin(), columns, origin);
  std::fill_n(x.values.begin() + columns, columns, origin + step * top);
  return x;
}

bool is_quantised(const MatrixView& x, const Kernel& kernel, Index bytes = 1 << 20) {
  return QuantisedRows::of(Points(x, all_indices(x.rows()), kernel), bytes) != nullptr;
}

/// The CPU's own choice is the only one that has bits and bytes.
void on_each_integer_set(const std::function<void()>& test) {
  test();
  on_each_instruction_set([&] {
    if (integer_routines(16)) test();
  });
}

void expect_quantised_matches(const Data& x, const Kernel& kernel, int bits) {
  SCOPED_TRACE(name(kernel));
  const std::vector<double> plain = plain_gram(kernel, x);
  const double largest = std::ranges::max(plain);
  const Matrix narrow = x.as_float();
  const Matrix sparse = x.as_csr();
  on_each_integer_set([&] {
    for (const MatrixView& stored : {x.view(), MatrixView(narrow), MatrixView(sparse)}) {
      ASSERT_EQ(is_quantised(stored, kernel), integer_routines(bits).has_value());
      Meter meter;
      Gram gram = gram_of(stored, kernel, meter);
      gram.speed_up(1 << 20, false);
      const std::vector<Index> all = all_indices(x.rows);
      const std::vector<float> block = block_of<float>(gram, all, all);
      for (std::size_t e = 0; e < block.size(); ++e)
        ASSERT_NEAR(block[e], plain[e], 3e-6 * largest);
      expect_products_match(gram, plain, Precision::float32, 1);
    }
  });
}

TEST(QuantisedRows, PixelsAndDecimalsGiveTheFormulasEntries) {
  const Data pixels = on_grid(203, 0, 1.0 / 255, 255);
  expect_quantised_matches(pixels, Gaussian{0.03}, 16);
  expect_quantised_matches(pixels, Matern{0.2, 1.5}, 16);
  expect_quantised_matches(pixels, Polynomial{0.005, 1, 3}, 16);
  expect_quantised_matches(on_grid(129, -1, 0.002, 1000), Gaussian{0.01}, 16);
}

TEST(QuantisedRows, BitsGiveTheFormulasEntries) {
  const Data bits = on_grid(161, 0, 1, 1);
  expect_quantised_matches(on_grid(161, -1, 2, 1), Gaussian{0.004}, 16);
  expect_quantised_matches(bits, Tanimoto{}, 1);
  expect_quantised_matches(bits, Cosine{}, 1);
}

TEST(QuantisedRows, IsRefusedWhereverItWouldBeWrong) {
  const Data pixels = on_grid(203, 0, 1.0 / 255, 255);
  on_each_integer_set([&] {
    EXPECT_FALSE(is_quantised(pixels.view(), Gaussian{0.03}, 10'000));
    EXPECT_FALSE(is_quantised(pixels.view(), Laplacian{0.03}));
    EXPECT_FALSE(is_quantised(pixels.view(), Cosine{}));
    EXPECT_FALSE(is_quantised(on_grid(203, -1, 0.5, 4).view(), Polynomial{0.005, 1, 3}));
    // Its distances would overflow 31 bits.
    EXPECT_FALSE(is_quantised(on_grid(3000, 0, 0.001, 1000).view(), Gaussian{0.001}));
    for (const double stray : {1e-5, 100.0, -100.0}) {
      Data x = pixels;
      x.values.back() += stray;
      EXPECT_FALSE(is_quantised(x.view(), Gaussian{0.03})) << stray;
    }
  });
}

}  // namespace
}  // namespace mercer::testing

#include "gram/gram.h"

#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <numeric>

#include "compute/parallel.h"
#include "gram/strip.h"
#include "kernels/kernels.h"
#include "operators.h"

namespace mercer::testing {
namespace {

struct Shape {
  Index columns;
  double density;
};
/// Dense, sparse with a head only, and sparse with a tail.
constexpr std::array layouts{Shape{1, 1}, Shape{19, 1}, Shape{90, 0.1}, Shape{900, 0.01}};

void expect_matches_everywhere(const Data& x, const Kernel& kernel) {
  SCOPED_TRACE(std::string(name(kernel)) + " on " + std::to_string(x.columns));
  const std::vector<double> plain = plain_gram(kernel, x);
  expect_operator_matches(x.as_float(), kernel, plain);
  expect_operator_matches(x.as_csr(), kernel, plain);
  on_each_instruction_set([&] { expect_operator_matches(x.view(), kernel, plain); });
}

TEST(Gram, MatchesTheFormulasInEveryLayoutStorageAndInstructionSet) {
  for (const auto [columns, density] : layouts) {
    Data x = random_data(70, columns, 1, density);
    std::copy_n(x.values.begin(), columns, x.values.begin() + columns);  // A repeated row,
    std::fill_n(x.values.begin() + 2 * columns, columns, 0.0);           // and an empty one.
    const double nonzeros = static_cast<double>(columns) * density;
    for (const Kernel& kernel : all_kernels(nonzeros)) expect_matches_everywhere(x, kernel);
    expect_matches_everywhere(x, Cosine{});
    expect_matches_everywhere(x, Tanimoto{});
    expect_matches_everywhere(without_signs(x), ChiSquared{2 / nonzeros});
    expect_matches_everywhere(without_signs(x), AdditiveChiSquared{});
    expect_matches_everywhere(without_signs(x), MinMax{});
  }
}

TEST(Gram, StandardisingSparseColumnsKeepsThemSparse) {
  for (const auto [columns, density] : {Shape{200, 0.05}, Shape{900, 0.01}}) {
    Data x = random_data(70, columns, 1, density);
    const std::vector<double> shifts = random_vector(columns, 2);
    for (Index e = 0; e < x.rows * columns; ++e)
      x.values[e] = static_cast<float>(x.values[e] + shifts[e % columns]);
    const double gamma = 1 / (static_cast<double>(columns) * density);
    for (const Kernel& kernel :
         {Kernel(Gaussian{gamma}), Kernel(Laplacian{gamma}), Kernel(Matern{gamma, 0.5})}) {
      EXPECT_TRUE(Geometry(kernel, x.view(), all_indices(x.rows)).is_sparse);
      expect_matches_everywhere(x, kernel);
    }
  }
}

TEST(Gram, CloseSparseRowsDoNotCancelUnderASquareRoot) {
  for (const auto [columns, density] : {Shape{200, 0.05}, Shape{900, 0.01}}) {
    Data x = random_data(72, columns, 1, density);
    // Row i is row i − 36, but for a share of from 1/2 down to 2⁻¹⁸.
    for (Index e = 36 * columns; e < x.rows * columns; ++e) {
      const double share = std::ldexp(1.0, -1 - static_cast<int>(e / columns % 18));
      x.values[e] = static_cast<float>(x.values[e - 36 * columns] * (1 + share));
    }
    const Matern kernel{.gamma = 1, .nu = 0.5};
    Meter meter;
    EXPECT_EQ(gram_of(x.view(), kernel, meter).traits().fastest, Precision::float32);
    expect_matches_everywhere(x, kernel);
  }
}

TEST(Gram, CloseSparseRowsAreSubtractedBeforeTheyAreScaled) {
  Data x = random_data(70, 900, 1, 0.01);
  for (Index i = 0; i < x.rows; i += 10)
    x.values[i * x.columns] = 1.7e12 + static_cast<double>(i % 3);
  Meter meter;
  const Matrix sparse = x.as_csr();
  Gram gram = gram_of(sparse, Gaussian{0.05}, meter);
  const std::vector<double> plain = plain_gram(Gaussian{0.05}, x);
  const std::vector<double> block = block_of<double>(gram, all_indices(70), all_indices(70));
  // Scaling first would round the large column by 10⁻⁴.
  for (std::size_t e = 0; e < plain.size(); ++e) ASSERT_NEAR(block[e], plain[e], 1e-12);
}

TEST(Points, APeriodInTheRowsDoesNotMakeThemSeemSparse) {
  for (const double baseline : {0.0, 1.0}) {
    Data x = random_data(2048, 40, 1);
    for (Index i = 0; i < x.rows; i += 4)
      std::fill_n(&x.values[i * x.columns], x.columns, baseline);
    EXPECT_FALSE(Geometry(Gaussian{}, x.view(), all_indices(x.rows)).is_sparse);
  }
}

TEST(Points, SparseRowsThatMostlyCoincideAreMadeDense) {
  Data x = random_data(70, 200, 1, 0.05);
  const Kernel kernel = Matern{.gamma = 1, .nu = 0.5};
  EXPECT_TRUE(Points(x.view(), all_indices(x.rows), kernel).geometry().is_sparse);
  for (Index e = 3 * x.columns; e < x.rows * x.columns; ++e)
    x.values[e] = x.values[e % (3 * x.columns)];
  EXPECT_FALSE(Points(x.view(), all_indices(x.rows), kernel).geometry().is_sparse);
  expect_matches_everywhere(x, kernel);
}

TEST(Gram, CompositeKernelsMatchTheirFormulas) {
  for (const auto [columns, density] : layouts) {
    const Data x = random_data(70, columns, 1, density);
    const double width = 1 / (static_cast<double>(columns) * density);
    std::vector<double> gammas = without_signs(random_data(1, columns, 2)).values;
    const Index last = columns - 1;
    const Kernel own_widths = applied({.kernel = Gaussian{width}, .gammas = gammas});
    const Kernel chosen =
        applied({.kernel = Matern{}, .columns = {last, 0, last}, .gammas = {1, 2, 0}});
    const Kernel mapped = applied({.kernel = Laplacian{width},
                                   .map = {random_vector(columns, 3), random_vector(columns, 4)}});
    const Kernel warped = applied({.kernel = Gaussian{},
                                   .columns = {0, last},
                                   .warps = {{{-0.5, 0, 0.25}, {1, 3, 3.5}}, {}}});
    for (const Kernel& kernel :
         {own_widths, chosen, mapped, warped, 3 * Gaussian{width}, constant_kernel(2),
          Kernel(RationalQuadratic{width, 1.5}), 2 * own_widths + chosen * Linear{},
          (mapped + Cosine{}) * (warped + constant_kernel(0.5)) * Laplacian{width},
          Linear{} + Sigmoid{width, -1}}) {
      SCOPED_TRACE(describe(kernel));
      expect_matches_everywhere(x, kernel);
    }
  }
}

TEST(Gram, ABlockMayRepeatMoreRowsThanThereAre) {
  const Data x = random_data(2, 3, 1);
  Meter meter;
  Gram gram = gram_of(x.view(), Gaussian{}, meter);
  const std::vector<double> block =
      block_of<double>(gram, std::vector<Index>(100, 1), all_indices(2));
  EXPECT_NEAR(block[198], plain_gram(Gaussian{}, x)[2], 1e-14);
}

TEST(Gram, TheAllowanceCoversTermsThatCancel) {
  const Data x = without_signs(random_data(60, 4, 9));
  // The sum is the rounding error of its terms, and little more.
  const Kernel kernel = Sigmoid{1e-3, -5} + constant_kernel(std::tanh(5));
  Meter meter;
  Gram gram = gram_of(x.view(), kernel, meter);
  const std::vector<double> plain = plain_gram(kernel, x);
  const std::vector<double> vector = random_vector(x.rows, 7);
  const std::vector<Index> all = all_indices(x.rows);
  for (const Precision precision : {Precision::float32, Precision::float64}) {
    const Product product = gram.product(all, all, vector, precision);
    for (const Index i : all) {
      EXPECT_NEAR(product.values[i],
                  std::inner_product(vector.begin(), vector.end(), &plain[i * x.rows], 0.0),
                  error_deviations * std::sqrt(product.variances[i]));
    }
  }
}

TEST(Gram, CosineAndTanimotoTakeRowsOfAnyScaleInFloat32) {
  if (std::numeric_limits<long double>::max_exponent < 4500) GTEST_SKIP() << "the twin overflows";
  constexpr std::array scales{1.0, 3.0, 1e-4, 1e9, 1e-30, 1e45, 1e-200, 1e200, 1e-320, 1.7e308};
  for (const auto [columns, density] : layouts) {
    Data x = random_data(50, columns, 2, density);
    for (std::size_t e = 0; e < x.values.size(); ++e) x.values[e] *= scales[e / columns % 10];
    for (const Kernel& kernel : {Kernel(Cosine{}), Kernel(Tanimoto{})}) {
      SCOPED_TRACE(std::string(name(kernel)) + " on " + std::to_string(columns));
      EXPECT_TRUE(Points(x.view(), all_indices(x.rows), kernel).suits_float32());
      const std::vector<double> plain = plain_gram(kernel, x);
      on_each_instruction_set([&] { expect_operator_matches(x.view(), kernel, plain); });
    }
  }
}

TEST(Gram, TanimotoOnBitsIsTheJaccardIndexCorrectlyRounded) {
  Data x = random_data(40, 2048, 3, 0.03);
  for (double& value : x.values) value = value != 0 ? 1 : 0;
  Meter meter;
  Gram gram = gram_of(x.view(), Tanimoto{}, meter);
  const std::vector<float> block = block_of<float>(gram, all_indices(40), all_indices(40));
  for (Index e = 0; e < std::ssize(block); ++e) {
    float both = 0;
    float either = 0;
    for (Index f = 0; f < x.columns; ++f) {
      both += x.row(e / 40)[f] + x.row(e % 40)[f] == 2 ? 1 : 0;
      either += x.row(e / 40)[f] + x.row(e % 40)[f] > 0 ? 1 : 0;
    }
    ASSERT_EQ(block[e], both / either);
  }
}

TEST(Gram, ChiSquaredDoesNotCancelOnLargeCounts) {
  for (const auto [columns, density] : layouts) {
    Data x = without_signs(random_data(60, columns, 4, density));
    for (Index i = 0; i < x.rows; ++i) x.values[i * columns] = 1e12 + 1e6 * x.values[i * columns];
    const std::vector<double> plain = plain_gram(ChiSquared{0.3}, x);
    Meter meter;
    Gram gram = gram_of(x.view(), ChiSquared{0.3}, meter);
    EXPECT_EQ(gram.traits().fastest, Precision::float64);
    const std::vector<double> block = block_of<double>(gram, all_indices(60), all_indices(60));
    // Scaling a count near 10¹² rounds it by 10⁻⁴, and so its term by 10⁻¹⁰. Subtracting from the
    // rows' sizes would lose the whole 10⁻⁴.
    for (std::size_t e = 0; e < plain.size(); ++e) ASSERT_NEAR(block[e], plain[e], 1e-9);
  }
}

TEST(Gram, ChiSquaredDependsOnlyOnGammaTimesTheScale) {
  for (const auto [columns, density] : layouts) {
    const Data x = without_signs(random_data(40, columns, 5, density));
    const std::vector<double> plain = plain_gram(ChiSquared{0.25}, x);
    for (const double scale : {0x1p-900, 0x1p900}) {
      Data scaled = x;
      for (double& value : scaled.values) value *= scale;
      expect_operator_matches(scaled.view(), ChiSquared{0.25 / scale}, plain);
    }
  }
}

void expect_allowance_for_equal_features(Index columns, double density) {
  Data x = random_data(100, columns, 12, density);
  for (double& value : x.values) value = value != 0 ? 0.1 : 0;
  const std::vector<Index> all = all_indices(x.rows);
  const std::vector<double> ones(x.rows, 1);
  for (const Kernel& kernel :
       {Kernel(Polynomial{0.18, 1, 3}), Kernel(Sigmoid{0.09, 0}), Kernel(Gaussian{1.4}),
        Kernel(Laplacian{0.14}), Kernel(Cosine{}), Kernel(Tanimoto{}), Kernel(ChiSquared{0.14})}) {
    SCOPED_TRACE(name(kernel));
    Meter meter;
    const Product product =
        gram_of(x.view(), kernel, meter).product(all, all, ones, Precision::float32);
    for (const Index i : every(25, x.rows)) {
      double expected = 0;
      for (const Index j : all) expected += plain_kernel(kernel, x.row(i), x.row(j));
      ASSERT_NEAR(product.values[i], expected, error_deviations * std::sqrt(product.variances[i]));
    }
  }
}

TEST(Gram, TheAllowanceCoversFeaturesThatAllRoundTheSameWay) {
  for (const Index columns : {30, 200, 784}) {
    for (const double density : {0.1, 0.5, 0.9})
      expect_allowance_for_equal_features(columns, density);
  }
}

TEST(Gram, TheAllowanceCoversManyTinyFeaturesBeforeOrAfterLargeOnes) {
  constexpr Index large = 4;
  for (const Index columns : {20, 60, 128, 200, 3000}) {
    for (const Index first_large : {Index{0}, columns / 2, columns - large}) {
      for (const double tiny : {1e-4, 2e-4, 4e-4, 8e-4}) {
        Data x = random_data(24, columns, 5);
        for (Index at = 0; at < std::ssize(x.values); ++at) {
          const Index f = at % columns - first_large;
          const double sign = at / columns % 2 == 0 ? 1 : -1;
          x.values[at] =
              f >= 0 && f < large ? 3 * x.values[at] : sign * tiny * (1 + x.values[at] / 99);
        }
        const std::vector<Index> all = all_indices(x.rows);
        Meter meter;
        Gram gram = gram_of(x.view(), Gaussian{1}, meter);
        for (const Index i : all) {
          const Product own = gram.product({&i, 1}, {&i, 1}, std::vector{1.0}, Precision::float32);
          ASSERT_NEAR(own.values[0], 1, error_deviations * std::sqrt(own.variances[0]));
        }
      }
    }
  }
}

TEST(Gram, AConstantDiagonalIsFree) {
  Data x = without_signs(random_data(3, 4, 6));
  std::fill_n(x.values.begin(), x.columns, 0.0);
  Meter meter({.evaluations = 0});
  EXPECT_EQ(gram_of(x.view(), Cosine{}, meter).diagonal(), (std::vector<double>{0, 1, 1}));
  EXPECT_EQ(gram_of(x.view(), Tanimoto{}, meter).diagonal(), (std::vector<double>{0, 1, 1}));
  EXPECT_EQ(gram_of(x.view(), ChiSquared{}, meter).diagonal(), (std::vector<double>{1, 1, 1}));
}

/// Each entry between new rows and those of x is within its own allowance for rounding.
template <Real T>
void expect_new_rows_match(const Data& x, const Data& queries, const Kernel& kernel) {
  const std::vector<Index> rows = all_indices(queries.rows);
  const Points known(x.view(), all_indices(x.rows), kernel);
  if (sizeof(T) == 4 && !known.suits_float32()) return;
  const Matrix sparse = queries.as_csr();
  const Points points(sparse, rows, known);
  const Panels<T> panels(known, all_indices(x.rows));
  std::vector<T> block(queries.rows * x.rows);
  std::vector<T*> kernel_rows(queries.rows);
  for (const Index i : rows) kernel_rows[i] = &block[i * x.rows];
  Strip<T> strip(points, panels.routines());
  strip.load(rows);
  strip.write(panels, {kernel_rows.data(), 0, false});

  std::vector<double> padded(queries.columns);
  for (Index j = 0; j < x.rows; ++j) {
    std::ranges::copy(x.row(j), padded.begin());
    const double magnitude = known.geometry().magnitude(known.size(j));
    for (const Index i : rows) {
      const double expected = plain_kernel(kernel, queries.row(i), padded);
      const double variance = known.geometry()
                                  .rounding(points.size(i), precision_of<T>)
                                  .variance(0, expected * expected, magnitude * magnitude);
      ASSERT_NEAR(kernel_rows[i][j], expected, error_deviations * std::sqrt(variance))
          << i << " " << j;
    }
  }
}

TEST(Points, NewRowsMayHaveOtherScalesAndMoreColumns) {
  constexpr std::array scales{1.0, 1.0, 0.0, 1e-6, 5.0, 1e3};
  for (const auto [columns, density] : layouts) {
    const Data x = without_signs(random_data(50, columns, 7, density));
    Data queries = without_signs(random_data(24, columns + 30, 8, density));
    for (std::size_t e = 0; e < queries.values.size(); ++e) {
      queries.values[e] *= scales[e / queries.columns % scales.size()];
    }
    for (const Kernel& kernel : {Kernel(Cosine{}), Kernel(Tanimoto{}), Kernel(ChiSquared{0.1}),
                                 Kernel(Gaussian{0.1}), Kernel(Laplacian{0.1})}) {
      SCOPED_TRACE(std::string(name(kernel)) + " on " + std::to_string(columns));
      expect_new_rows_match<float>(x, queries, kernel);
      expect_new_rows_match<double>(x, queries, kernel);
    }
  }
}

TEST(Gram, AShiftOfTheDataDoesNotChangeARadialKernel) {
  for (const double density : {1.0, 0.01}) {
    Data x = random_data(60, density < 1 ? 900 : 5, 2, density);
    for (Index i = 0; i < x.rows; ++i) x.values[i * x.columns] += 1e9;
    for (const Kernel& kernel : {Kernel(Gaussian{0.5}), Kernel(Laplacian{0.5}), Kernel(Matern{})}) {
      expect_operator_matches(x.as_csr(), kernel, plain_gram(kernel, x));
    }
  }
}

TEST(Gram, DistantClustersDoNotCancel) {
  Data x = random_data(60, 3, 3);
  for (Index i = 0; i < x.rows; i += 2) x.values[i * x.columns] += 1e6;
  Meter meter;
  Gram gram = gram_of(x.view(), Gaussian{1}, meter);
  EXPECT_EQ(gram.traits().fastest, Precision::float64);
  const std::vector<double> plain = plain_gram(Gaussian{1}, x);
  const std::vector<double> block = block_of<double>(gram, all_indices(60), all_indices(60));
  // Scaling a coordinate near 10⁶ rounds it by 10⁻¹⁰. Expanding the square would lose 10⁻⁴.
  for (std::size_t e = 0; e < plain.size(); ++e) ASSERT_NEAR(block[e], plain[e], 1e-9);
}

TEST(Gram, ColumnIndicesMayExceed32Bits) {
  constexpr Index far = Index{1} << 32;
  const Matrix x(std::vector{1.0, 2.0, 3.0, 4.0}, std::vector<Index>{1, far + 1, 2 * far + 1, 1},
                 std::vector<Index>{0, 2, 3, 4}, 3 * far);
  Meter meter;
  Gram gram = gram_of(x, Linear{}, meter);
  EXPECT_EQ(block_of<double>(gram, all_indices(3), all_indices(3)),
            (std::vector<double>{5, 0, 4, 0, 9, 0, 4, 0, 16}));
}

TEST(Gram, AProductDoesNotDependOnTheThreads) {
  const Data x = random_data(5000, 4, 4);
  const std::vector<Index> all = all_indices(x.rows);
  const std::vector<double> vector = random_vector(x.rows, 5);
  Meter meter;
  Gram gram = gram_of(x.view(), Gaussian{1}, meter);
  const auto product = [&] {
    return gram.product(every(9, x.rows), all, vector, Precision::float32);
  };
  Product alone;
  with_threads(1, [&] { alone = product(); });
  EXPECT_EQ(product().values, alone.values);
  double expected = 0;
  for (const Index j : all)
    expected += plain_kernel(Gaussian{1}, x.row(x.rows - 1), x.row(j)) * vector[j];
  EXPECT_NEAR(alone.values[0], expected, error_deviations * std::sqrt(alone.variances[0]));
}

TEST(Gram, ASquareProductComputesAboutOneTriangle) {
  const Data x = random_data(3100, 5, 9);
  const std::vector<Index> all = all_indices(x.rows);
  const std::vector<double> vector = random_vector(x.rows, 10);
  std::vector<double> expected(x.rows);
  for (const Index i : every(97, x.rows)) {
    long double sum = 0;
    for (const Index j : all) sum += plain_kernel(Gaussian{1}, x.row(i), x.row(j)) * vector[j];
    expected[i] = static_cast<double>(sum);
  }
  on_each_instruction_set([&] {
    for (const Precision precision : {Precision::float32, Precision::float64}) {
      Meter meter;
      const Product product =
          gram_of(x.view(), Gaussian{1}, meter).product(all, all, vector, precision);
      EXPECT_LT(meter.spent(), x.rows * (x.rows + 1024) / 2);
      for (const Index i : every(97, x.rows)) {
        ASSERT_NEAR(product.values[i], expected[i],
                    error_deviations * std::sqrt(product.variances[i]));
      }
    }
  });
}

TEST(Gram, SkippingTilesKeepsToTheToleranceAndSavesMostEntries) {
  const Data x = random_data(4500, 2, 11);
  const std::vector<double> vector(x.rows, 1);
  for (const Kernel& kernel :
       {Kernel(Gaussian{300}), Kernel(Laplacian{80}), Kernel(Matern{100, 2.5})}) {
    SCOPED_TRACE(name(kernel));
    Meter meter;
    Gram gram = gram_of(x.view(), kernel, meter);
    std::vector<Index> order = all_indices(x.rows);
    std::ranges::sort(order, {}, [&](Index i) { return gram.order_key(i); });
    const Product skipping =
        gram.product(order, order, vector, Precision::float64, Reuse::likely, 1e-3);
    EXPECT_LT(meter.spent(), x.rows * x.rows / 3);
    EXPECT_EQ(skipping.left_out, 1e-3);
    const Product whole = gram.product(order, order, vector, Precision::float64);
    for (Index i = 0; i < x.rows; ++i) ASSERT_NEAR(skipping.values[i], whole.values[i], 1e-3);
  }
}

}  // namespace
}  // namespace mercer::testing

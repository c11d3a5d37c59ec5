// The table of kernels: names, checks, default widths, and what each states of itself.
#include "kernels/kernels.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <set>

#include "gram/fourier.h"
#include "kernels/rules.h"
#include "operators.h"

namespace mercer::testing {
namespace {

TEST(Kernels, EachIsMadeFromItsName) {
  std::vector<Kernel> kernels = all_kernels(4);
  kernels.insert(kernels.end(), {Cosine{}, ChiSquared{0.3}, Tanimoto{}, Precomputed{}, Custom{}});
  for (const Kernel& kernel : kernels) {
    EXPECT_EQ(make_kernel(name(kernel), parameters(kernel)), kernel);
    EXPECT_NO_THROW(check_kernel(kernel));
  }
  EXPECT_THROW(check_kernel(Custom{.constant_diagonal = -1}), std::invalid_argument);
}

TEST(Kernels, TheNamesAreDistinctAndTheErrorListsThem) {
  const std::vector<std::string_view> names = kernel_names();
  EXPECT_EQ(std::set(names.begin(), names.end()).size(), names.size());
  EXPECT_THAT(names, ::testing::IsSupersetOf({"rbf", "matern12", "matern52", "precomputed"}));
  EXPECT_THAT(names, ::testing::Not(::testing::Contains("custom")));
  for (const std::string_view known : names) {
    EXPECT_EQ(name(make_kernel(known)), known);
    EXPECT_THAT([] { return make_kernel(""); }, ::testing::ThrowsMessage<std::invalid_argument>(
                                                    ::testing::HasSubstr(std::string(known))));
  }
  EXPECT_EQ(make_kernel("gaussian", {.gamma = 2}), Kernel(Gaussian{2}));
  EXPECT_EQ(make_kernel("polynomial", {2, 1, 4}), Kernel(Polynomial{2, 1, 4}));
  EXPECT_THROW(check_kernel(Matern{.nu = 1}), std::invalid_argument);
}

/// Those that have a formula, with a γ that suits `x`.
std::vector<Kernel> kernels_of_the_table(const Data& x) {
  std::vector<Kernel> kernels;
  for (const std::string_view known : kernel_names()) {
    const Kernel kernel = make_kernel(known, {scale_gamma(x.view(), make_kernel(known)), 0.5});
    if (has_formula(kernel)) kernels.push_back(kernel);
  }
  return kernels;
}

/// The least pivot of Gaussian elimination, which is negative if the matrix is indefinite. The
/// shift keeps those of a semi-definite one above their rounding.
double least_pivot(std::vector<double> matrix, Index order) {
  const double shift = 1e-9 * std::ranges::max(matrix);
  double least = std::numeric_limits<double>::infinity();
  for (Index k = 0; k < order && least > 0; ++k) {
    const double pivot = matrix[k * order + k] + shift;
    least = std::min(least, pivot);
    for (Index i = k + 1; i < order; ++i) {
      for (Index j = k + 1; j < order; ++j) {
        matrix[i * order + j] -= matrix[i * order + k] * matrix[k * order + j] / pivot;
      }
    }
  }
  return least;
}

TEST(Kernels, WhatEachStatesOfItsMatrixHolds) {
  const Data x = without_signs(random_data(40, 3, 11));
  for (const Kernel& kernel : kernels_of_the_table(x)) {
    SCOPED_TRACE(name(kernel));
    const std::vector<double> plain = plain_gram(kernel, x);
    expect_operator_matches(x.view(), kernel, plain);
    EXPECT_EQ(least_pivot(plain, x.rows) > 0, is_semidefinite(kernel));
    for (Index i = 0; constant_diagonal(kernel) && i < x.rows; ++i) {
      EXPECT_EQ(plain[i * x.rows + i], constant_diagonal(kernel));
    }
  }
}

TEST(Kernels, EachSpectrumIsTheKernelsFourierTransform) {
  constexpr Index count = 20'000;
  const Data x = without_signs(random_data(4, 3, 12));
  for (const Kernel& kernel : kernels_of_the_table(x)) {
    if (!has_fourier_features(kernel)) continue;
    Meter meter;
    const Matrix frequencies = draw_frequencies(kernel, count, x.columns, 1, meter);
    for (Index i = 1; i < x.rows; ++i) {
      double mean = 0;
      for (Index j = 0; j < count; ++j) {
        double angle = 0;
        for (Index f = 0; f < x.columns; ++f) {
          angle += value_at(frequencies, j, f) * (x.row(i)[f] - x.row(0)[f]);
        }
        mean += std::cos(angle) / count;
      }
      // A cosine's variance is at most 1, so this is four standard deviations.
      EXPECT_NEAR(mean, plain_kernel(kernel, x.row(0), x.row(i)), 4 / std::sqrt(count))
          << name(kernel);
    }
  }
}

/// profile(Σ term(x_f, z_f)) for each pair of rows.
std::vector<double> gram_from_terms(const Data& x, const auto& term, const auto& profile) {
  std::vector<double> gram;
  for (Index i = 0; i < x.rows; ++i) {
    for (Index j = 0; j < x.rows; ++j) {
      long double sum = 0;
      for (Index f = 0; f < x.columns; ++f) sum += term(x.row(i)[f], x.row(j)[f]);
      gram.push_back(static_cast<double>(profile(sum)));
    }
  }
  return gram;
}

/// Dense rows, sparse ones, and two clusters that are far apart.
std::vector<Data> rows_for_scalar_profiles() {
  std::vector<Data> sets{random_data(70, 9, 13), random_data(70, 600, 14, 0.01),
                         random_data(70, 9, 15)};
  for (Index i = 0; i < 70; i += 2) sets.back().values[i * 9] += 4;
  return sets;
}

TEST(ScalarProfiles, OneOfADistanceWithAHeavyTailStaysWithinItsRounding) {
  const auto inverse_power = [](double t, double degree) { return std::pow(1 - t, -degree); };
  for (const Metric metric : {Metric::squared, Metric::absolute}) {
    const KernelRules rules{
        .name = "inverse power",
        .formula = Formula{
            .metric = metric,
            .profile = {.shape = Profile::Shape::scalar, .degree = 0.5, .function = inverse_power},
            .decays = true,
            .is_radial = true,
            .steepness = 0.5}};
    const auto term = [metric](long double a, long double b) {
      return metric == Metric::squared ? (a - b) * (a - b) : std::abs(a - b);
    };
    for (const Data& x : rows_for_scalar_profiles()) {
      expect_operator_matches(x.view(), rules, gram_from_terms(x, term, [](long double distance) {
                                return 1 / std::sqrt(1 + distance);
                              }));
    }
  }
}

TEST(ScalarProfiles, OneOfTheDotProductStaysWithinItsRounding) {
  const auto exponential = [](double t, double /*degree*/) { return std::exp(t); };
  const auto magnitude = [](double a, double /*degree*/) {
    return std::sqrt((1 + a) * std::exp(a));
  };
  const KernelRules rules{
      .name = "exponential",
      .formula = Formula{.profile = {.shape = Profile::Shape::scalar, .function = exponential},
                         .scale = 0.25,
                         .magnitude_at = magnitude}};
  for (const Data& x : rows_for_scalar_profiles()) {
    expect_operator_matches(x.view(), rules,
                            gram_from_terms(x, std::multiplies<long double>(),
                                            [](long double dot) { return std::exp(dot / 16); }));
  }
}

TEST(Kernels, ThoseWithoutAFormulaHaveNoGeometry) {
  const Data x = random_data(3, 3, 9);
  for (const Kernel& kernel : {Kernel(Precomputed{}), Kernel(Custom{})}) {
    EXPECT_FALSE(has_formula(kernel));
    EXPECT_TRUE(is_semidefinite(kernel));
    EXPECT_EQ(scale_gamma(x.view(), kernel), 1);
    EXPECT_THROW(Geometry(kernel, x.view(), all_indices(3)), std::logic_error);
  }
}

TEST(Kernels, ChiSquaredNamesANegativeFeature) {
  const Data x{2, 3, {1, -0.0, 2, 0, 3, -0.5}};
  const auto names_it = ::testing::ThrowsMessage<std::invalid_argument>(
      ::testing::HasSubstr("-0.5 at row 1, column 2"));
  EXPECT_THAT([&] { check_domain(ChiSquared{}, x.view()); }, names_it);
  EXPECT_THAT([&] { check_domain(ChiSquared{}, x.as_csr()); }, names_it);
  EXPECT_THAT([&] { return scale_gamma(x.view(), ChiSquared{}); }, names_it);
  EXPECT_NO_THROW(check_domain(Tanimoto{}, x.view()));
}

TEST(Kernels, TheScaleOfChiSquaredPutsTheMeanExponentBetweenTwoAndFour) {
  // Between independent entries, the mean of (√x − √z)² is twice the variance of the roots.
  for (const double density : {1.0, 0.3}) {
    const Data x = without_signs(random_data(60, 100, 10, density));
    const double gamma = scale_gamma(x.as_csr(), ChiSquared{});
    EXPECT_NEAR(scale_gamma(x.view(), ChiSquared{}), gamma, 1e-12 * gamma);
    double mean = 0;
    for (const double entry : plain_gram(ChiSquared{gamma}, x)) mean -= std::log(entry) / (60 * 59);
    EXPECT_GT(mean, 2);
    EXPECT_LT(mean, 4);
  }
}

}  // namespace
}  // namespace mercer::testing

// The kernels' names, checks and default widths.
#include "kernels/kernels.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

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

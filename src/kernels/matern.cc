#include <fmt/core.h>

#include <cmath>
#include <limits>
#include <numbers>

#include "compute/random.h"
#include "kernels/rules.h"

namespace mercer {
namespace {

std::vector<Kernel> matern_forms() {
  return {Matern{.nu = 0.5}, Matern{.nu = 1.5}, Matern{.nu = 2.5}};
}

std::string matern_fault(double nu) {
  if (nu == 0.5 || nu == 1.5 || nu == 2.5) return {};
  return fmt::format("the Matérn kernel's nu must be 0.5, 1.5 or 2.5, not {}", nu);
}

Formula matern_formula(const Matern& kernel) {
  using std::numbers::ln2;
  return {.metric = Metric::squared,
          .profile = {.shape = Profile::Shape::matern,
                      .linear = kernel.nu > 1 ? ln2 : 0,
                      .quadratic = kernel.nu > 2 ? ln2 * ln2 / 3 : 0},
          .decays = true,
          .is_radial = true,
          .scale = std::sqrt(2 * kernel.nu) * kernel.gamma * std::numbers::log2e};
}

/// Student's t, with 2ν degrees of freedom.
FourierSpectrum matern_spectrum(const Matern& kernel) {
  return {.draw = [kernel](Random& random) {
    double chi_squared = std::numeric_limits<double>::min();
    for (long k = 0; k < std::lround(2 * kernel.nu); ++k)
      chi_squared += std::pow(random.normal(), 2);
    return kernel.gamma * std::sqrt(2 * kernel.nu / chi_squared);
  }};
}

}  // namespace

KernelRules rules_of(const Matern& kernel) {
  const auto scale = [](double columns, double variance) {
    return 1 / std::sqrt(columns * variance);
  };
  const char* name = kernel.nu < 1 ? "matern12" : kernel.nu < 2 ? "matern32" : "matern52";
  return {.name = name,
          .named_forms = matern_forms,
          .fault = matern_fault(kernel.nu),
          .formula = matern_formula(kernel),
          .constant_diagonal = 1,
          .is_rough = kernel.nu < 1,
          .gamma_scale = {scale},
          .spectrum = matern_spectrum(kernel)};
}

}  // namespace mercer

#include <cmath>
#include <numbers>

#include "compute/random.h"
#include "kernels/rules.h"

namespace mercer {

/// It is a product over the columns, and each factor's spectrum is Cauchy's distribution.
KernelRules rules_of(const Laplacian& kernel) {
  const auto scale = [](double columns, double variance) {
    return 1 / (columns * std::sqrt(variance));
  };
  const auto cauchy = [kernel](Random& random) {
    return kernel.gamma * std::tan(std::numbers::pi * (random.uniform() - 0.5));
  };
  return {.name = "laplacian",
          .formula = Formula{.metric = Metric::absolute,
                             .profile = {Profile::Shape::exp2},
                             .decays = true,
                             .is_radial = true,
                             .scale = kernel.gamma * std::numbers::log2e},
          .constant_diagonal = 1,
          .is_rough = true,
          .gamma_scale = {scale},
          .spectrum = FourierSpectrum{.is_isotropic = false, .draw = cauchy}};
}

}  // namespace mercer

#include <cmath>

#include "kernels/rules.h"

namespace mercer {

KernelRules rules_of(const RationalQuadratic& kernel) {
  const auto profile = [](double t, double degree) { return std::exp(-degree * std::log1p(-t)); };
  return {.name = "rational_quadratic",
          .formula = Formula{.metric = Metric::squared,
                             .profile = {.shape = Profile::Shape::scalar,
                                         .degree = kernel.degree,
                                         .function = profile},
                             .decays = true,
                             .is_radial = true,
                             .scale = std::sqrt(kernel.gamma),
                             .steepness = kernel.degree},
          .constant_diagonal = 1,
          .gamma_scale = {inverse_total_variance}};
}

}  // namespace mercer

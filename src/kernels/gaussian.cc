#include <cmath>
#include <numbers>

#include "kernels/rules.h"

namespace mercer {

/// With scale² = 2γ·log₂e, K = 2^(x̃·z̃ − ‖x̃‖²/2 − ‖z̃‖²/2). Its spectrum is normal.
KernelRules rules_of(const Gaussian& kernel) {
  const auto deviation = [kernel](Random& /*random*/) { return std::sqrt(2 * kernel.gamma); };
  return {.name = "rbf",
          .alias = "gaussian",
          .formula = Formula{.profile = {Profile::Shape::exp2},
                             .decays = true,
                             .is_radial = true,
                             .scale = std::sqrt(2 * kernel.gamma * std::numbers::log2e)},
          .constant_diagonal = 1,
          .gamma_scale = {inverse_total_variance},
          .spectrum = FourierSpectrum{.draw = deviation}};
}

}  // namespace mercer

#include <cmath>

#include "kernels/rules.h"

namespace mercer {

KernelRules rules_of(const Sigmoid& kernel) {
  const auto tanh = [](double t, double /*degree*/) { return std::tanh(t); };
  const auto magnitude = [](double reach, double /*degree*/) { return std::sqrt(reach + 1); };
  return {.name = "sigmoid",
          .formula = Formula{.profile = {.shape = Profile::Shape::tanh, .function = tanh},
                             .scale = std::sqrt(kernel.gamma),
                             .offset = kernel.coef0,
                             .magnitude_at = magnitude},
          .is_semidefinite = false,
          .gamma_scale = {inverse_total_variance},
          .search = {.highest = 0, .usual_entry = 1}};
}

}  // namespace mercer

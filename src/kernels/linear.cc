#include <cmath>

#include "kernels/rules.h"

namespace mercer {

KernelRules rules_of(const Linear& /*kernel*/) {
  const auto identity = [](double t, double /*degree*/) { return t; };
  const auto length = [](double reach, double /*degree*/) { return std::sqrt(reach); };
  return {.name = "linear",
          .formula =
              Formula{.profile = {.function = identity}, .is_linear = true, .magnitude_at = length},
          .has_rank_of_rows = true,
          .gamma_scale = {inverse_total_variance}};
}

}  // namespace mercer

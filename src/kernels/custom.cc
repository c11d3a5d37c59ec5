#include <fmt/core.h>

#include <cmath>

#include "kernels/rules.h"

namespace mercer {

KernelRules rules_of(const Custom& kernel) {
  KernelRules rules{.name = "custom",
                    .is_listed = false,
                    .is_on_trust = true,
                    .constant_diagonal = kernel.constant_diagonal};
  const double diagonal = kernel.constant_diagonal.value_or(0);
  if (!std::isfinite(diagonal) || diagonal < 0) {
    rules.fault =
        fmt::format("a kernel's constant diagonal must be finite and at least 0, not {}", diagonal);
  }
  return rules;
}

}  // namespace mercer

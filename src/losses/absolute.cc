#include <cmath>

#include "losses/loss.h"

namespace mercer {

const LossRules& rules_of(const Absolute& /*loss*/) {
  static constexpr LossRules rules{
      .name = "absolute",
      .error_name = "mean absolute error",
      .value = [](double u, double y, const LossParameters&) { return std::abs(y - u); },
      .dual = [](double y,
                 const LossParameters&) { return DualTerm{.target = y, .lower = -1, .upper = 1}; }};
  return rules;
}

}  // namespace mercer

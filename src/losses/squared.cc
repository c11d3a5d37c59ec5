#include "losses/loss.h"

namespace mercer {

const LossRules& rules_of(const Squared& /*loss*/) {
  static constexpr LossRules rules{
      .name = "squared",
      .error_name = "RMSE",  // It is reported as its root.
      .value = [](double u, double y, const LossParameters&) { return (y - u) * (y - u); },
      .dual =
          [](double y, const LossParameters&) {
            return DualTerm{.target = y, .lower = -infinity, .upper = infinity, .curvature = 0.25};
          }};
  return rules;
}

}  // namespace mercer

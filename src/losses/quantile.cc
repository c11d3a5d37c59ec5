#include <algorithm>

#include "losses/loss.h"

namespace mercer {

const LossRules& rules_of(const Quantile& /*loss*/) {
  static constexpr LossRules rules{
      .name = "quantile",
      .error_name = "mean quantile loss",
      .value =
          [](double u, double y, const LossParameters& given) {
            return std::max(given.tau * (y - u), (given.tau - 1) * (y - u));
          },
      .dual =
          [](double y, const LossParameters& given) {
            return DualTerm{.target = y, .lower = given.tau - 1, .upper = given.tau};
          }};
  return rules;
}

}  // namespace mercer

#include <numbers>

#include "kernels/rules.h"

namespace mercer {

KernelRules rules_of(const ChiSquared& kernel) {
  return {.name = "chi2",
          .formula = Formula{.metric = Metric::harmonic,
                             .profile = {Profile::Shape::exp2},
                             .decays = true,
                             .scale = kernel.gamma * std::numbers::log2e},
          .constant_diagonal = 1,
          .takes_negatives = false,
          .needs_raw_columns = true,
          // (x − z)²/(x + z) is between (√x − √z)² and twice that.
          .gamma_scale = {.from = inverse_total_variance, .takes_roots = true}};
}

}  // namespace mercer

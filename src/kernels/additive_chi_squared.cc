#include "kernels/rules.h"

namespace mercer {

KernelRules rules_of(const AdditiveChiSquared& /*kernel*/) {
  return {.name = "additive_chi2",
          .formula = Formula{.metric = Metric::harmonic, .decays = true},
          .is_semidefinite = false,
          .takes_negatives = false,
          .needs_raw_columns = true};
}

}  // namespace mercer

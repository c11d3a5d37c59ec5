#include "kernels/rules.h"

namespace mercer {

/// Σ max = ‖x‖₁ + ‖z‖₁ − Σ min, which is Tanimoto's quotient of another metric.
KernelRules rules_of(const MinMax& /*kernel*/) {
  return {.name = "minmax",
          .formula = Formula{.metric = Metric::minimum, .normaliser = Normaliser::tanimoto},
          .takes_negatives = false,
          .needs_raw_columns = true};
}

}  // namespace mercer

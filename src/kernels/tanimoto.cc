#include "kernels/rules.h"

namespace mercer {

/// It is meant for bits and counts, in which 0 is absence.
KernelRules rules_of(const Tanimoto& /*kernel*/) {
  return {.name = "tanimoto",
          .formula = Formula{.normaliser = Normaliser::tanimoto},
          .needs_raw_columns = true};
}

}  // namespace mercer

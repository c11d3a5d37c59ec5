#include "kernels/rules.h"

namespace mercer {

KernelRules rules_of(const Cosine& /*kernel*/) {
  return {.name = "cosine",
          .formula = Formula{.normaliser = Normaliser::cosine},
          .has_rank_of_rows = true};
}

}  // namespace mercer

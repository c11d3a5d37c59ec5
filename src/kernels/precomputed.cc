#include "kernels/rules.h"

namespace mercer {

KernelRules rules_of(const Precomputed& /*kernel*/) {
  return {.name = "precomputed", .is_on_trust = true, .needs_raw_columns = true};
}

}  // namespace mercer

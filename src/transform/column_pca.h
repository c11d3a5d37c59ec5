/// The linear kernel's components from the columns themselves, where its matrix would lose some of
/// them beside a large column or offset (solvers/column_factor.h).
#pragma once

#include "transform/components.h"
#include "transform/unlabelled.h"

namespace mercer {

/// `found`, unless the kernel is linear and rounding may have spoilt it. Where the limits then do
/// not allow the exact components, it is `found` with a warning.
[[nodiscard]] Components recover_small_components(const Unlabelled& data, const ComponentRule& rule,
                                                  Components found);

}  // namespace mercer

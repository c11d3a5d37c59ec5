/// The linear kernel's components from the columns themselves, where its matrix would lose some of
/// them beside a large column or offset (solvers/column_factor.h).
#pragma once

#include "transform/components.h"
#include "transform/unlabelled.h"

namespace mercer {

/// `found`, unless rounding may have spoilt an exact solve with the linear kernel. If the limits
/// then do not allow another, its report says so.
[[nodiscard]] Components recover_small_components(const Unlabelled& data, const ComponentRule& rule,
                                                  Components found);

}  // namespace mercer

/// `auto`: the exact solution where the limits allow it, and otherwise the method, or the blend of
/// two, that a small pilot on this data says will have the lowest error on new rows.
#pragma once

#include "methods/context.h"

namespace mercer {

/// The report's `reason` says what it chose and why.
[[nodiscard]] ModelParts fit_automatically(const FitContext& context);

}  // namespace mercer

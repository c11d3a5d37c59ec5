/// The model of last resort, when a limit allows nothing else.
#pragma once

#include "methods/context.h"

namespace mercer {

/// The best constant on those rows, which takes no evaluation. It has an intercept even where the
/// problem has none.
[[nodiscard]] Expansion best_constant(const TrainingSet& set, Indices rows);

/// That of all the rows, when that limit allows the method nothing more.
[[nodiscard]] Fitted fit_constant(const FitContext& context, Method method, StopReason limit);

}  // namespace mercer

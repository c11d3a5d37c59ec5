/// Finds out whether the exact solver can finish within a budget or a deadline, and runs it if so.
///
/// What it takes depends on the data by a factor of a hundred, so no formula can tell. It is run on
/// nested samples instead, and their costs are extrapolated.
#pragma once

#include "methods/context.h"

namespace mercer {

/// Empty if the exact fit looks to be out of reach, by when it has spent little. Otherwise the
/// model is the one that no limit would give, or if the forecast was too low, what the solver had
/// reached.
[[nodiscard]] std::optional<Fitted> try_exact(const FitContext& context, Rehearsed& found);

}  // namespace mercer

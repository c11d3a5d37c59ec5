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

/// The exact solver on that many random rows, at its full speed, for a limit that should be about
/// enough. Class pairs that it does not reach get fewer rows.
[[nodiscard]] Fitted fit_at_full_speed(const FitContext& context, Index rows);

/// A sub-sample that has seen all the rows, or nearly, is a step from the optimum. This takes that
/// step, if the limits allow it.
void finish_exactly(const FitContext& context, Fitted& fitted);

}  // namespace mercer

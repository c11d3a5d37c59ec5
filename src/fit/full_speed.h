/// The exact solver under a limit that should be about enough for it.
///
/// It computes entries again in place of storing them, which wastes budget but takes the least
/// time.
#pragma once

#include "methods/context.h"

namespace mercer {

/// In seconds if the meter has a deadline, and otherwise in entries.
[[nodiscard]] double left_in(const Meter& meter);
[[nodiscard]] double spent_by(const Meter& meter);

/// On that many random rows. Class pairs that it does not reach get fewer rows.
[[nodiscard]] Fitted fit_at_full_speed(const FitContext& context, Index rows);

/// A sub-sample that has seen all the rows, or nearly, is a step from the optimum. This takes that
/// step, if the limits allow it.
void finish_exactly(const FitContext& context, Fitted& fitted);

}  // namespace mercer

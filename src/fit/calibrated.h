/// Fits whose probabilities are calibrated on held-out rows (Calibrating in plan.h).
#pragma once

#include "methods/context.h"

namespace mercer {

[[nodiscard]] Fitted fit_sparing_rows(const Job& job);

/// The trial has a fifth of the budget and the time. The real model is fitted after it, unless
/// there already is one.
[[nodiscard]] Fitted fit_after_trial(const Job& job, std::optional<Fitted> real);

}  // namespace mercer

/// Fits that do without some rows, so as to score a model on them: for its validation error, its
/// probabilities, and the offset of a one-class model.
#pragma once

#include "fit/plan.h"

namespace mercer {

[[nodiscard]] Fitted fit_sparing_rows(const Job& job, Spared plan);

/// For probabilities, where the real model needs all the rows: a trial model does without them. It
/// has a fifth of the budget and the time, and the real model is fitted after it. If there already
/// is a real model, the trial has all that is left.
[[nodiscard]] Fitted fit_after_trial(const Job& job, std::optional<Fitted> real);

}  // namespace mercer

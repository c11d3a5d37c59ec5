/// Learners from the literature, as methods of `fit`. Each states no gap unless it is certified.
#pragma once

#include "methods/context.h"

namespace mercer {

[[nodiscard]] constexpr bool is_learner(Method method) {
  return method >= Method::budget_perceptron && method <= Method::early_stopping;
}

/// The least memory in which the context's learner gives more than a constant.
[[nodiscard]] Index least_for_learner(const FitContext& context);

[[nodiscard]] ModelParts fit_learner(const FitContext& context);

// Each of these has a file of its own. They throw Interrupted if a limit allows no model.

[[nodiscard]] ModelParts fit_perceptrons(const FitContext& context);
[[nodiscard]] ModelParts fit_batch_perceptron(const FitContext& context);
[[nodiscard]] ModelParts fit_doubly_stochastic(const FitContext& context);
[[nodiscard]] ModelParts fit_cur(const FitContext& context);
[[nodiscard]] ModelParts fit_early_stopping(const FitContext& context);

/// What `fit_doubly_stochastic` holds for that many features.
[[nodiscard]] Index doubly_stochastic_bytes(const FitContext& context, Index features);

}  // namespace mercer

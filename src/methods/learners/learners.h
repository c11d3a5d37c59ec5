/// Learners from the literature, as methods of `fit`. Each states no gap unless it is certified.
#pragma once

#include "methods/method.h"

namespace mercer {

/// Runs the spec's `learn`, and keeps back what a certificate would cost. Throws Interrupted.
[[nodiscard]] Fitted fit_learner(const FitContext& context, const MethodSpec& spec);

// For their specs.

[[nodiscard]] Index least_for_learner(const Footprint& footprint, const Options& options);
[[nodiscard]] std::optional<std::string> needs_hinge(Method method, const Problem& problem);
[[nodiscard]] std::optional<std::string> needs_semidefinite(Method method, const Problem& problem);

}  // namespace mercer

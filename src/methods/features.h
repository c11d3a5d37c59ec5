/// The features method: a linear model on random Fourier features (gram/fourier.h), held in
/// memory where they fit and otherwise computed again in every pass.
#pragma once

#include "methods/linear_model.h"

namespace mercer {

/// Their number where no limit is given.
inline constexpr Index default_random_features = 1024;

/// The kernel must have such features.
[[nodiscard]] ModelParts fit_features(const FitContext& context);
/// On other rows than the context's, which are a sample of them.
[[nodiscard]] ModelParts fit_features(const FitContext& context, const DesignRows& rows);

}  // namespace mercer

/// The exact model with the linear kernel, where the dual cannot give it.
///
/// The dual's weights Σ a_i x_i cancel, so beside a large column or offset no float64 coefficients
/// on the rows make the right model. This one holds each output's weights as a support vector.
#pragma once

#include <optional>

#include "methods/exact.h"

namespace mercer {

/// Whether the problem is ridge regression on columns that can be factored, and rounding can take
/// over 10⁻⁸ of the dual's solution.
[[nodiscard]] bool strains_dual_ridge(const TrainingSet& set);

/// About the share of a ridge's dual solution that rounding can take at that C: ε·tr(W·K)/alpha. It
/// is 0 for any other problem, and where the columns are no alternative.
[[nodiscard]] double dual_rounding(const TrainingSet& set, double c);

/// Whether the model is one of `fit_by_columns`.
[[nodiscard]] bool is_by_columns(const ModelParts& model);

/// On all the rows. Empty if the problem has a nu form or a ball, if the limits do not allow it, or
/// if a ridge's columns depend on each other and alpha is too small to settle their weights.
[[nodiscard]] std::optional<ExactFit> fit_by_columns(const FitContext& context);

/// Whether that fit by the dual got stuck, and the request allows one by columns in its place.
[[nodiscard]] bool calls_for_columns(const FitContext& context, const Report& dual);

/// What `dual` fits, unless that calls for a fit by columns, and there is a better one.
[[nodiscard]] ModelParts fit_despite_rounding(
    const FitContext& context, const std::function<ModelParts(const FitContext&)>& dual);

}  // namespace mercer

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
[[nodiscard]] bool strains_dual_ridge(const Rows& set);

/// About the share of a ridge's dual solution that rounding can take at that C: ε·tr(W·K)/alpha. It
/// is 0 for any other problem, and where the columns are no alternative.
[[nodiscard]] double dual_rounding(const Rows& set, double c);

/// On all the rows. Empty if the problem has a nu form or a ball, if the limits do not allow it, or
/// if a ridge's columns depend on each other and alpha is too small to settle their weights.
[[nodiscard]] std::optional<ExactFit> fit_by_columns(const Job& job);

/// What `dual` fits, for a job that may have the exact model. If that gets stuck or is sure to, and
/// the fit by columns is better, it is that.
[[nodiscard]] Fitted fit_despite_rounding(const Job& job, const std::function<Fitted()>& dual);

}  // namespace mercer

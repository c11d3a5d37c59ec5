/// A fit with probabilities.
///
/// An exact SVM with no limit on its effort is cross-validated (solvers/folds.h). Any other model
/// cannot go on from its own solution, or cannot afford to, and is calibrated on held-out rows. If
/// it is an approximation anyway, it does without them. If it may be exact or owes a gap, it keeps
/// all the rows, and takes the calibration of a trial model that had a fifth of the budget and the
/// time.
#pragma once

#include "methods/context.h"

namespace mercer {

/// Makes the best model that a context allows.
using FitWithin = std::function<ModelParts(const FitContext&)>;

[[nodiscard]] ModelParts fit_calibrated(const FitContext& context, const FitWithin& fit);

}  // namespace mercer

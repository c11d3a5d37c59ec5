/// What held-out rows are judged by, and the best that a constant does by the same measure.
#pragma once

#include "training/examples.h"

namespace mercer::tuning {

/// A regression's own loss if that is the absolute or the quantile loss, and else the squared one.
[[nodiscard]] Loss judged_loss(const Problem& problem);

/// What its mean is called, or for the squared loss the root of that.
[[nodiscard]] const char* error_name(const Loss& judged);

/// Each class's total weight in a sample that has its weights.
[[nodiscard]] std::vector<double> class_totals(const TrainingSet& set, const Sample& sample);

/// The one prediction that suits such a sample best: the label of its heaviest class, or for each
/// target the constant of the least judged loss.
[[nodiscard]] std::vector<double> constant_prediction(const TrainingSet& set, const Sample& sample);

}  // namespace mercer::tuning

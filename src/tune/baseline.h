/// The best that a constant does, by the measure that held-out rows are judged by.
#pragma once

#include "evaluate/held_out.h"
#include "training/examples.h"

namespace mercer::tuning {

/// Each class's total weight in a sample that has its weights.
[[nodiscard]] std::vector<double> class_totals(const TrainingSet& set, const Sample& sample);

/// The one prediction that suits such a sample best: the label of its heaviest class, or for each
/// target the constant of the least `loss`.
[[nodiscard]] std::vector<double> constant_prediction(const TrainingSet& set, const Sample& sample,
                                                      const Loss& loss);

}  // namespace mercer::tuning

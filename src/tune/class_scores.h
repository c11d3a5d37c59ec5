/// A classifier's AUC and log-loss from its held-out outputs.
#pragma once

#include <mercer/class_scores.h>

#include "training/examples.h"

namespace mercer::tuning {

/// They take every pair's output for every row, which is too much to keep for many classes.
[[nodiscard]] bool has_class_scores(const TrainingSet& set);

/// The AUC of any constant.
inline constexpr double chance_area = 0.5;

/// The AUC of `class_scores` alone. Empty if no fold has two classes.
[[nodiscard]] std::optional<double> mean_area(const TrainingSet& set, std::span<const Sample> folds,
                                              std::span<const double> outputs);

/// `outputs` has a row for each row of the folds, which have their weights, one fold after another.
/// The AUC is the mean of the folds' own, since the outputs of different models need not share a
/// scale. The log-loss is of all the rows together, as a tuned model's sigmoids are.
[[nodiscard]] ClassScores class_scores(const TrainingSet& set, std::span<const Sample> folds,
                                       std::span<const double> outputs);

}  // namespace mercer::tuning

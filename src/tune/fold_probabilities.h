/// Probabilities from the outputs that the folds' models give for their held-out rows.
#pragma once

#include "evaluate/calibrator.h"

namespace mercer::tuning {

/// Of each row's outputs, those of the pairs that its own class is in: all that a sigmoid is
/// fitted to.
[[nodiscard]] std::vector<float> own_pair_outputs(const TrainingSet& set, Indices rows,
                                                  std::span<const double> outputs);

/// Platt's sigmoids, gathered from any number of held-out rows.
class HeldOutSigmoids {
 public:
  /// Each row counts as `copies` rows.
  explicit HeldOutSigmoids(const TrainingSet& set, double copies = 1)
      : set_(set), copies_(copies), classes_(set.class_count()) {}

  /// Adds the k-th row of a fold, and borrows that fold's `own_pair_outputs`.
  void add(const Sample& held_out, std::span<const float> own_outputs, Index k);
  [[nodiscard]] Calibration fit() const;

 private:
  struct Row {
    Index number;
    double weight;
    const float* outputs;
  };

  [[nodiscard]] Scores scores_of(Index pair, const Calibrator& calibrator) const;

  const TrainingSet& set_;
  double copies_;
  std::vector<std::vector<Row>> classes_;
};

/// rows × classes probabilities. The logistic loss has its own. With any other, each fifth of the
/// rows takes the sigmoids of the other four, so that no row's label shapes its own probabilities.
[[nodiscard]] std::vector<double> fold_probabilities(const TrainingSet& set, const Sample& held_out,
                                                     std::span<const double> outputs);

}  // namespace mercer::tuning

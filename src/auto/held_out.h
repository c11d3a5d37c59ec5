/// What the trials predicted for the rows that they held out, and what follows from that.
#pragma once

#include <mercer/auto.h>

#include "auto/machine.h"
#include "training/training_set.h"

namespace mercer::automatic {

struct Forecasts {
  std::vector<Index> rows;
  std::vector<double> outputs;  ///< Row-major, with the intercepts.

  /// Adds the model's for as many of those rows as the meter allows.
  void add(const Predictor& predictor, const Rows& all, Indices held, Meter& meter);
};

/// In the target's own units, and for classes by the pairs' votes.
[[nodiscard]] std::optional<Validation> score_of(const Rows& rows, const Forecasts& forecasts,
                                                 Indices groups, double unit);

/// Empty for a regression. Class weights move the probabilities, and leave only the AUC.
[[nodiscard]] ClassScores class_scores_of(const TrainingSet& rows, const Forecasts& forecasts);

/// Gives a classifier its sigmoids and its bend.
void calibrate(const Rows& rows, const Forecasts& forecasts, ModelParts& model);

/// Gives a regression the spread and the errors of its Insight.
void measure_errors(const Rows& rows, const Forecasts& forecasts, const Means& means, double share,
                    ModelParts& model);

/// Fills the appraisal's truths and predictions. A classifier has been calibrated.
void record_predictions(const Rows& rows, const Forecasts& forecasts, const ModelParts& model,
                        Appraisal& appraisal);

}  // namespace mercer::automatic

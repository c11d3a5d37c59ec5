/// Gathers a model's Calibration, one output at a time.
#pragma once

#include "gram/gram.h"
#include "solvers/calibration.h"
#include "training/examples.h"

namespace mercer {

/// Different outputs may be given from different threads at once.
class Calibrator {
 public:
  explicit Calibrator(const TrainingSet& set);

  /// Whether `cross_validate` can serve the set's problem.
  [[nodiscard]] static bool can_cross_validate(const TrainingSet& set);
  /// From the solution on all of the examples. A pair with too small a class to hold out takes its
  /// sigmoid from the training values, so it agrees with the predictions.
  void cross_validate(const Examples& examples, const Output& output, Index index, Gram& gram,
                      const SolverSettings& settings, const Iterate& solution);
  void take(Index index, const Scores& held_out);

  /// What the row stands for in a HeldOutValue. Class weights do not count: they change the model,
  /// but not how often each class is met.
  [[nodiscard]] double frequency(Index row) const { return unit_ * set_.given_weight(row); }

  /// Gives the model its calibration, with a warning if any output had nothing to go on.
  void finish(ModelParts& parts) const;

 private:
  const TrainingSet& set_;
  double unit_ = 0;
  std::vector<std::optional<Platt>> sigmoids_;
  std::vector<std::optional<double>> scales_;
  std::vector<double> marks_;
};

/// Gives the probability 0 to each class that has no weight, if there are probabilities.
void rule_out_weightless_classes(const TrainingData& data, Calibration& calibration);

}  // namespace mercer

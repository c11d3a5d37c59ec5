/// Gathers a model's Calibration, one output at a time.
#pragma once

#include "gram/gram.h"
#include "report/outcome.h"
#include "solvers/calibration.h"
#include "training/examples.h"

namespace mercer {

/// Different outputs may be given from different threads at once.
class Calibrator {
 public:
  /// Every rank makes one.
  explicit Calibrator(const Rows& set);

  /// Whether `cross_validate` can serve that problem.
  [[nodiscard]] static bool can_cross_validate(const Problem& problem);
  /// From the solution on all of the examples. A pair with too small a class to hold out takes its
  /// sigmoid from the training values, so it agrees with the predictions.
  void cross_validate(const Examples& examples, const Output& output, Index index, Gram& gram,
                      const SolverSettings& settings, const Iterate& solution);
  /// The odds of a pair's earlier class are that many times higher than among those rows.
  void take(Index index, const Scores& held_out, double odds = 1);

  /// What the row stands for in a HeldOutValue. Class weights do not count: they change the model,
  /// but not how often each class is met.
  [[nodiscard]] double frequency(Index row) const { return unit_ * set_.given_weight(row); }

  /// Gives the model its calibration, and counts the outputs that had no rows for one.
  void finish(Fitted& fitted) const;

 private:
  const Rows& set_;
  double unit_ = 0;
  std::vector<std::optional<Platt>> sigmoids_;
  std::vector<std::optional<double>> scales_;
  std::vector<double> marks_;
};

/// The logistic loss fits the log-odds of each pair, so its model needs no calibration.
void add_own_probabilities(ModelParts& model);

/// Gives the probability 0 to each class that has no weight, if there are probabilities.
void rule_out_weightless_classes(const Rows& rows, Calibration& calibration);

}  // namespace mercer

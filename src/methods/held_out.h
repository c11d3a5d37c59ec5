/// How a model does on a row that it was not fitted on.
#pragma once

#include <span>
#include <vector>

#include "losses/loss.h"
#include "training/training_set.h"

namespace mercer {

/// `values` are always those of the outputs that the row takes part in, with their intercepts.
class Judge {
 public:
  explicit Judge(const TrainingSet& set);

  /// For classes, 1 if the row loses any of its pairs, and otherwise 0. For regression, its loss.
  [[nodiscard]] double error(Index row, std::span<const double> values) const;
  /// Whether the row would have no loss even if the model moved somewhat, so that leaving it out
  /// is unlikely to change the solution.
  [[nodiscard]] bool is_settled(Index row, std::span<const double> values) const;
  /// Whether the loss lets any row be so.
  [[nodiscard]] bool can_settle() const;

 private:
  [[nodiscard]] double target(Index row, Index r) const;

  const TrainingSet& set_;
  LossFunction loss_;
  double band_;
};

struct HeldOut {
  Index row;
  double error;
};

/// A weighted mean, and the number of rows behind it.
struct ErrorEstimate {
  double mean = infinity;
  Index rows = 0;
};
/// An error rate is moved half a row towards the middle, so that it is never 0.
[[nodiscard]] ErrorEstimate mean_error(const TrainingSet& set, std::span<const HeldOut> held_out);

}  // namespace mercer

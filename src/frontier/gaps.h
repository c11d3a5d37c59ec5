/// Gaps for many models of one problem. A lower bound on its optimum serves them all, so each model
/// needs only its objective.
#pragma once

#include <mercer/frontier.h>

#include "compute/meter.h"
#include "training/examples.h"

namespace mercer::sweeping {

class GapFinder {
 public:
  /// It borrows the set.
  explicit GapFinder(const TrainingSet& set) : set_(set), examples_(set, {set.weighted_rows()}) {}

  /// Takes what a fit says of the optimum, and of the kernel.
  void learn_from(const Report& report);
  /// At least P of the model, from a pass in float64. Empty if it has none or needs none, or unless
  /// there is time. Throws Interrupted.
  [[nodiscard]] std::optional<double> ceiling(const ModelParts& model, bool has_time, Meter& meter);

  // These are final once every fit has been seen.
  [[nodiscard]] std::optional<double> lower_bound() const;
  [[nodiscard]] std::optional<double> gap(const Report& report,
                                          std::optional<double> ceiling) const;
  void explain(std::vector<std::string>& notes) const;

 private:
  const TrainingSet& set_;
  Examples examples_;
  bool is_semidefinite_ = true;
  std::optional<double> lower_bound_;
  Index skipped_ = 0;
};

}  // namespace mercer::sweeping

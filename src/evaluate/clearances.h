/// How far each example is from having a loss, under some model. It tells which rows are likely to
/// matter to the optimum.
#pragma once

#include <mutex>

#include "solvers/box.h"
#include "training/examples.h"

namespace mercer {

/// One that has a loss has a clearance below 0. Safe to use from several threads at once.
class Clearances {
 public:
  /// With no examples, it ignores what it is given.
  explicit Clearances(Index examples) : least_(examples, infinity) {}

  /// The model has those values and that intercept on the output's rows.
  void include(const Output& output, std::span<const double> values, double intercept) {
    const std::lock_guard lock(mutex_);
    for (Index k = 0; !least_.empty() && k < output.problem.size(); ++k) {
      const DualTerm term = output.problem.term(k);
      const Range range{term.lower, term.upper, term.epsilon};
      const double residual = output.problem.targets[k] - values[k] - intercept;
      double& least = least_[output.examples[k]];
      least = std::min({least, -(residual + range.up(0)), residual + range.down(0)});
    }
  }

  /// Each example's least, over its outputs.
  [[nodiscard]] std::vector<double> take() && { return std::move(least_); }

 private:
  std::mutex mutex_;
  std::vector<double> least_;
};

}  // namespace mercer

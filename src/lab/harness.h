/// Running learners on seeded instances.
#pragma once

#include <mercer/lab.h>

#include "compute/meter.h"

namespace mercer::lab {

void check_learner(const Learner& learner);

/// The greatest bound that applies, if any does.
[[nodiscard]] std::optional<Bound> highest_bound(const Measurement& measurement);
/// Whether the mean error is known, and on or above each bound that applies, to rounding.
[[nodiscard]] bool respects_bounds(const Measurement& measurement);

class Harness {
 public:
  Harness(const Trials& trials, const Execution& execution);

  /// For the progress callback. `stage` must be a string literal.
  void begin(const char* stage);
  /// The work that the stage has in all: the sum of m over its settings.
  void expect_rows(Index rows) { planned_ = static_cast<double>(rows) * trials_.count; }
  /// One measurement for each learner, all on the same instances.
  [[nodiscard]] std::vector<Measurement> measure(std::span<const Learner> learners,
                                                 const Setting& setting);
  /// That of a trial.
  [[nodiscard]] std::uint64_t instance_seed(const Setting& setting, Index trial) const;

  [[nodiscard]] const Execution& execution() const { return execution_; }
  [[nodiscard]] double seconds() const { return meter_.seconds(); }

 private:
  struct Outcome {
    Trial trial;
    bool has_read_targets = false;
  };

  [[nodiscard]] Outcome run(const Learner& learner, const Instance& instance, std::uint64_t seed);
  void check();

  Trials trials_;
  Execution execution_;
  Meter meter_;
  double planned_ = 1;  ///< Rows, over the trials of this stage.
  std::atomic<double> done_ = 0;
};

}  // namespace mercer::lab

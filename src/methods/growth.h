/// The loop that grows a fit in stages.
///
/// A deadline cannot be planned for, so under one the work starts small, and each stage is sized
/// from the time that the last one took. With none, a stage is as large as the other limits allow.
#pragma once

#include <vector>

#include "compute/meter.h"
#include "report/outcome.h"
#include "training/limits.h"

namespace mercer {

class Growth {
 public:
  struct Rule {
    Index first;         ///< A size that is quick, whatever the problem.
    double power;        ///< Time grows as this power of the size, or faster if it is seen to.
    double share = 0.8;  ///< Of the time left, that a stage is expected to take.
    double least_gain = 1.125;  ///< A smaller step is not worth a stage, unless it is the last.
    /// For work that is of use even if the deadline cuts it short: time allows at least this step.
    double least_step = 0;
    double most_step = 1e6;
  };
  explicit Growth(const Rule& rule) : rule_(rule) {}

  /// Calls `stage` on rising sizes, up to what `ceiling` says at the time, until it returns false
  /// or throws Interrupted, or no larger one is worth starting. Every rank takes the same sizes. It
  /// may be called again with another meter.
  void run(Meter& meter, const std::function<Ceiling()>& ceiling,
           const std::function<bool(Index)>& stage, const Comm& comm = {});
  /// What kept it from growing further, or `converged`.
  [[nodiscard]] StopReason limit() const { return limit_; }
  [[nodiscard]] bool was_interrupted() const { return was_interrupted_; }

  /// Counts work that was done outside `run` as a stage.
  void record(Index size, double seconds, StopReason limit);
  void set_power(double power) { rule_.power = power; }
  /// The size of the last stage that finished, or 0.
  [[nodiscard]] Index size() const { return last_.size; }
  /// The most that a stage is expected to manage in the meter's time.
  [[nodiscard]] Ceiling reach(Ceiling ceiling, const Meter& meter) const;

 private:
  struct Stage {
    Index size = 0;
    double seconds = 0;
  };
  [[nodiscard]] double power() const;
  [[nodiscard]] double timely_step(const Meter& meter) const;
  [[nodiscard]] Index next_size(Index reach, const Meter& meter) const;

  Rule rule_;
  Stage last_;
  Stage before_;
  StopReason limit_ = StopReason::converged;
  bool was_interrupted_ = false;
};

/// Grows a model that is made afresh at each size. It returns the last that finished, or else the
/// first. One whose stop reason is `rank` wants more, and in the end names the limit that set its
/// size. `fit` may throw Interrupted, as this does if it has no model.
[[nodiscard]] Fitted grow_model(Meter& meter, const Growth::Rule& rule,
                                const std::function<Ceiling()>& ceiling,
                                const std::function<Fitted(Index)>& fit, const Comm& comm = {});

}  // namespace mercer

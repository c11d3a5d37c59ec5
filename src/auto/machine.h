/// The two steps that make an automatic model: learning a kernel, and fitting with it.
#pragma once

#include <mercer/learning.h>
#include <mercer/model.h>

#include "compute/meter.h"
#include "model/predictor.h"
#include "training/rows.h"

namespace mercer::automatic {

/// What every step is given. Each takes a share of what the meter has left, and charges it.
struct Means {
  Meter& meter;
  const Limits& limits;
  const Execution& execution;
  std::uint64_t seed;

  [[nodiscard]] Limits left(double share) const;
  /// One that keeps a large model packed only a part at a time. It borrows the model.
  [[nodiscard]] Predictor predictor(const ModelParts& model) const;
};

/// Both use the rows that have weight in `y`, and throw Cancelled.
[[nodiscard]] LearnedKernel learn_for(const Rows& rows, const Targets& y, const Means& means,
                                      double share);
[[nodiscard]] Model fit_with(const Rows& rows, const Targets& y, const LearnedKernel& learned,
                             const Means& means, double share, const Model* start = nullptr);

}  // namespace mercer::automatic

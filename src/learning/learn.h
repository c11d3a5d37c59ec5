/// `learn_kernel`, for what is built on it.
#pragma once

#include <mercer/learning.h>

#include "compute/meter.h"
#include "training/rows.h"

namespace mercer::learning {

/// On the rows that have weight. `limits` are those of the meter.
[[nodiscard]] LearnedKernel learn(const Rows& rows, const Kernel& given,
                                  const LearningOptions& options, const Limits& limits,
                                  Meter& meter);

}  // namespace mercer::learning

/// Ridge's direct step for many targets at once, as two matrix products.
///
/// Cost  One triangle of K, 4n³/3 flops for the inverse of K + R, and 4n² for each target.
#pragma once

#include "gram/gram.h"
#include "solvers/ridge_target.h"

namespace mercer {

/// Whether that is faster than to solve for each target, and fits in the memory.
[[nodiscard]] bool pays_to_step_together(Index rows, Index targets, Index memory_bytes);

/// Restarts each target, and takes one whole step. K + R must be well conditioned. Throws
/// Interrupted.
void step_together(Gram& gram, std::span<const double> ridges, bool has_intercept,
                   std::span<RidgeTarget* const> targets);

}  // namespace mercer

/// The dual solvers on sharded rows: the leader runs them, and each rank computes the entries of
/// its own rows.
#pragma once

#include "methods/context.h"
#include "training/sharded_kernel.h"

namespace mercer {

/// What the leader then holds: the solvers' state for every row, but no features.
[[nodiscard]] Footprint leaders_footprint(const Footprint& footprint, const Limits& limits);

/// Calls `work` on the leader, with all the rows resident and all that is left of the limits. In
/// the place of its features, each row has its number. Throws Interrupted on every rank, or on
/// none.
void on_leader(const Job& job, const std::function<void(const FitContext&, ShardedKernel&)>& work);

}  // namespace mercer

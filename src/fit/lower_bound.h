/// Both sides of the gap for a model that has been evaluated.
///
/// Unless the model is a dual point, its lower bound is that of the point which its values call
/// for: minus the loss's slope at each. That point's aᵀKa is the expensive part.
#pragma once

#include "evaluate/evaluation.h"
#include "methods/context.h"

namespace mercer {

struct Measured {
  Bounds total{};
  bool is_short = false;  ///< The budget ran out before some output's lower bound.
  bool is_tightened = false;
};

/// With `tightens`, the budget goes on groups of rows instead (group_bound.h). If the memory cannot
/// hold one group of them all, the solvers then start from that point and run until the meter stops
/// them.
[[nodiscard]] Measured bound_by_solvers(const FitContext& context, const Examples& examples,
                                        const Evaluation& evaluation, bool tightens);

/// For the plain form, on shards of any size. Throws Interrupted.
[[nodiscard]] Measured bound_in_passes(const Job& job, const SolverRows& shard,
                                       const Evaluation& evaluation);

}  // namespace mercer

/// What a pool's own matrix tells, for no evaluation, of how to use more rows than it has.
#pragma once

#include "methods/pool.h"

namespace mercer {

/// Whether a sub-sample of that many rows does clearly better with the problem's λ than with its C,
/// by cross-validation. Throws Interrupted.
[[nodiscard]] bool underfits(const FitContext& context, const Pool& pool, Index rows);

/// The share of the kernel's variation about its mean that so many landmarks would leave out, or 1
/// if they cannot be had. Throws Interrupted.
[[nodiscard]] double unexplained_share(const FitContext& context, const Pool& pool,
                                       Index landmarks);

}  // namespace mercer

/// A callback may be so slow that its entries are all that takes time. A time limit is then a
/// budget, which the methods can plan for where they could only feel their way to a deadline.
#pragma once

#include "methods/context.h"

namespace mercer {

/// Times a few small blocks, in at most some 3% of the time, and returns the entries that most of
/// the rest would buy. Returns nothing if there is no deadline, or the callback is quick.
[[nodiscard]] std::optional<Index> entries_within_time(const FitContext& context);

}  // namespace mercer

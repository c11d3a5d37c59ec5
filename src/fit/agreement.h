/// What the ranks make sure of before they work.
#pragma once

#include "training/rows.h"

namespace mercer {

/// Throws std::invalid_argument, naming what differs, unless every rank has the same problem and
/// settings, and will round as the others do.
void check_same_call(const Rows& data, const Limits& limits, const Options& options);

}  // namespace mercer

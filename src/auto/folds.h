/// The rows that an automatic fit holds out.
#pragma once

#include <mercer/auto.h>

#include "training/rows.h"

namespace mercer::automatic {

/// For each trial, the rows that it holds out. They are in a random order, and no row is in two.
/// Many rows need only one trial, and limits are shared among fewer. Each leaves at least two rows,
/// and two classes, to be fitted.
[[nodiscard]] std::vector<std::vector<Index>> choose_folds(const Rows& rows, const Schema& schema,
                                                           const AutoOptions& options,
                                                           bool is_limited);

}  // namespace mercer::automatic

/// A search's trials as charts.
#pragma once

#include <mercer/tune.h>

#include <vector>

namespace mercer::tuning {

/// A map of gamma against the regularisation, and the score along each, of those that were
/// searched. All are of the sample on which `best` was chosen, and mark it.
[[nodiscard]] std::vector<Chart> charts_of(const Tuning& tuning, const Trial& best);

}  // namespace mercer::tuning

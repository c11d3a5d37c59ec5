/// Chooses the variables that one round of the box solver optimises.
#pragma once

#include <vector>

#include "gram/gram.h"
#include "solvers/kkt_scan.h"

namespace mercer {

/// Up to `size` of the `active` rows. The worst pair is always among them.
///
/// While the free variables fit in the set, it keeps those of `previous`, which would otherwise
/// zigzag from round to round, and adds the worst violators on each side. When they do not fit,
/// scattered violators would hardly interact, and the round would be no better than single steps.
/// Most of the set is then the neighbours of a few worst violators, at a cost of `selection_seeds`
/// rows of K. Those that are chosen last are the likeliest to be kept next time.
[[nodiscard]] std::vector<Index> choose_working_set(Gram& gram, const Box& box, Indices active,
                                                    const KktScan& scan, Indices previous,
                                                    Index size, Precision precision);

inline constexpr Index selection_seeds = 4;

}  // namespace mercer

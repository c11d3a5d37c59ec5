/// Chooses the variables that one round of the box solver optimises.
#pragma once

#include <vector>

#include "gram/gram.h"
#include "solvers/kkt_scan.h"

namespace mercer {

/// Up to `size` of the `active` rows: the free variables of `previous`, which would otherwise
/// zigzag from round to round, and the worst violators on each side, the worst pair among them.
/// Those that are chosen last are the likeliest to be kept next time.
[[nodiscard]] std::vector<Index> choose_working_set(const Box& box, Indices active,
                                                    const KktScan& scan, Indices previous,
                                                    Index size);

/// When the free variables do not fit in a set, scattered violators would hardly interact, and a
/// round would be no better than single steps. These are up to `count` sets with no row in common,
/// each mostly the neighbours of a bad violator. The first has the worst pair.
/// Cost: `seeds_per_set` rows of K for each.
template <Real T>
[[nodiscard]] std::vector<std::vector<Index>> choose_neighbourhoods(Gram& gram, const Box& box,
                                                                    Indices active,
                                                                    const KktScan& scan, Index size,
                                                                    Index count);

inline constexpr Index seeds_per_set = 4;

}  // namespace mercer

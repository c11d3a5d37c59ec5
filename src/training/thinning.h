/// Random samples of rows that are not resident. They take no memory for each row, and are the same
/// however the rows are sharded.
#pragma once

#include "training/rows.h"

namespace mercer {

/// Uniform on [0, 1), from a row's number among all the shards' rows.
[[nodiscard]] double lot_of(Index number, std::uint64_t seed);

/// The same rows, of which nearly `count` keep a weight: random ones, one of each class, and those
/// whose numbers are `kept`. With `by_weight`, they are drawn and weighted as a Sampler's are.
/// It borrows `rows`. Every rank calls it.
[[nodiscard]] Rows thinned(const Rows& rows, Index count, std::uint64_t seed, bool by_weight,
                           std::vector<Index> kept = {});

}  // namespace mercer

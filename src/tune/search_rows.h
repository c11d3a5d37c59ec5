/// The rows that a search runs on, and how its findings reach the other ranks.
#pragma once

#include <mercer/tune.h>

#include "methods/pieces.h"

namespace mercer::tuning {

/// Empty for all the rows, resident. Otherwise the size of a random piece for the leader, which it
/// takes where they are sharded, or where their index would leave it fewer rows to search on.
/// Throws std::invalid_argument if several ranks are given what goes by the rows' numbers.
[[nodiscard]] std::optional<Ceiling> piece_for_search(const Job& job, const Search& search);

/// Gives the other ranks, which have none, the leader's.
void follow(const Comm& comm, std::vector<Trial>& trials);

}  // namespace mercer::tuning

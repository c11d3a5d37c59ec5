/// A source for entries that come only as float64 blocks: from a callback, a precomputed matrix or
/// a memo. Its products ask for a chunk at a time.
#pragma once

#include <functional>

#include "gram/source.h"

namespace mercer {

/// The functions charge the meter for what they compute.
struct BlockFunctions {
  Source::Traits traits;
  Index chunk_entries;
  std::function<void(Indices, Indices, RowPointers<double>, Meter&)> block;
  std::function<void(Indices, double*, Meter&)> diagonal;
  std::shared_ptr<const Source>
      origin{};  ///< Whose rounding they have. Without one, they are exact.
};

[[nodiscard]] std::shared_ptr<const Source> block_source(BlockFunctions functions);

}  // namespace mercer

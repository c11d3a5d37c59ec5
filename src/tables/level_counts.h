/// Counts a column's levels over all its batches, however many different ones there are.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tables/column_values.h"

namespace mercer::io {

struct LevelCounts {
  /// In order of appearance. Where there are too many for classes, it may have only the commonest
  /// `max_categories`, the earlier of two that tie.
  std::vector<Level> levels{};
  Index kinds = 0;        ///< How many there are in all.
  Index filled = 0;       ///< The cells that have a value,
  Index missing = 0;      ///< and the others.
  std::string example{};  ///< The first value.
};

/// `levels_of(b)` gives those of batch b, with first rows that rise from batch to batch.
[[nodiscard]] LevelCounts count_levels(Index batches,
                                       const std::function<std::vector<Level>(Index)>& levels_of);

}  // namespace mercer::io

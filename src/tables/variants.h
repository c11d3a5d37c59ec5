/// Levels that are one value typed in several ways, such as "Oslo" and "OSLO", or "1" and "1.0".
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tables/column_scan.h"

namespace mercer::io {

struct MergedLevels {
  LevelCounts counts;
  /// Names two levels that were kept apart, though they may be one. Codes of a letter or two, such
  /// as "Aa" and "AA", may well differ in nothing but case.
  std::optional<std::string> doubt{};
};

/// The column's `levels`, with variants under their commonest spelling, of which it tells `notes`.
/// `as_spelt`, only a column of numbers has variants.
[[nodiscard]] MergedLevels merge_variants(const ColumnScan& scan, LevelCounts levels, bool as_spelt,
                                          std::vector<std::string>& notes);

}  // namespace mercer::io

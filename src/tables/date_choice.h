/// Finds whether a training table's column holds dates or times of day, and how to encode them.
#pragma once

#include <mercer/encoding.h>

#include <optional>

#include "tables/column_scan.h"

namespace mercer::io {

/// Nothing unless most of its values are such. `levels` are the column's. The encoding
/// standardises, with a scale of 0 if all are equal. Throws for a stray cell among dates, and for
/// dates whose order or century is in doubt. It adds the missing values to `gaps`.
[[nodiscard]] std::optional<ColumnEncoding> choose_for_times(const ColumnScan& scan,
                                                             const LevelCounts& levels,
                                                             Index& gaps);

}  // namespace mercer::io

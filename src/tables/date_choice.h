/// Finds whether a training table's column holds dates or times of day, and how to encode them.
#pragma once

#include <mercer/encoding.h>

#include <optional>

#include "tables/column_scan.h"

namespace mercer::io {

/// Whether a column of numbers has the size of dates such as 20200131.
[[nodiscard]] bool may_hold_dates(const ColumnScan& scan);

/// Nothing unless most of its values are such, or all if they are numbers too. `levels` are the
/// column's. The encoding standardises, with a scale of 0 if all are equal. Throws for a stray cell
/// among dates, and for dates whose order or century is in doubt. It tells `log` of the missing
/// values, and of years that it had to complete.
[[nodiscard]] std::optional<ColumnEncoding> choose_for_times(const ColumnScan& scan,
                                                             const LevelCounts& levels,
                                                             EncodedData& log);

}  // namespace mercer::io

/// The row of totals that a spreadsheet puts below a table, which would pass for a huge outlier.
#pragma once

#include <optional>

#include "io/batches.h"

namespace mercer::io {

/// The last line of a table that was read from text, if its row starts with a word such as "Total"
/// and holds the sum of some column.
[[nodiscard]] std::optional<Index> find_totals(const Batches& batches);

}  // namespace mercer::io

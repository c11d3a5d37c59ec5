/// Tells a header from a first row of data by the rows below it, where nothing else is known.
#pragma once

#include <mercer/dataset.h>

#include <optional>

#include "io/first_rows.h"

namespace mercer::io {

/// Whether the first of `rows` names the columns, or nothing if that is unclear.
[[nodiscard]] std::optional<bool> starts_with_header(TextRows rows, const ReadOptions& options);

/// Whether it is pandas' 0, 1, 2, …, and too long or too unlike the rest to be so by chance.
[[nodiscard]] bool starts_with_column_numbers(TextRows rows);

}  // namespace mercer::io

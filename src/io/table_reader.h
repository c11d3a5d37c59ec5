/// Reads delimited text: CSV, TSV, ARFF and their relatives.
#pragma once

#include <mercer/dataset.h>

#include <functional>
#include <string>

#include "io/line_reader.h"
#include "io/table.h"

namespace mercer::io {

/// Tells `notes` how the file was understood, but for what `describe_table` says. With `take`, that
/// gets the rows in batches, and the table that is returned has none. Throws FileError.
[[nodiscard]] Table read_table(LineReader& lines, const ReadOptions& options,
                               std::vector<std::string>& notes,
                               const std::function<void(const Table&)>& take = {});

[[nodiscard]] std::string describe_table(const Table& heading, Index rows);

}  // namespace mercer::io

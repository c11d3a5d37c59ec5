/// Reads delimited text: CSV, TSV and their relatives.
#pragma once

#include <mercer/dataset.h>

#include <functional>
#include <string>
#include <vector>

#include "io/decimal_marks.h"
#include "io/line_reader.h"
#include "io/table.h"

namespace mercer::io {

/// Adds to `notes` how the file was understood. Throws FileError.
[[nodiscard]] Table read_table(LineReader& lines, const ReadOptions& options,
                               std::vector<std::string>& notes);

struct TableOutline {
  Table heading;  ///< The columns and their decimal marks, with no cells.
  char separator;
};

/// The same, but it gives the rows to `take`, with what is known so far of the decimal marks. It
/// leaves any row of totals in, and out of `notes` the two sentences below.
[[nodiscard]] TableOutline read_table_in_batches(
    LineReader& lines, const ReadOptions& options, std::vector<std::string>& notes,
    const std::function<void(const Table&, const DecimalMarks&)>& take);

[[nodiscard]] std::string describe_totals(Index line);
[[nodiscard]] std::string describe_table(const Table& heading, Index rows, char separator);

}  // namespace mercer::io

/// Finds how a table is laid out from its first lines.
#pragma once

#include <mercer/dataset.h>

#include "io/line_reader.h"

namespace mercer::io {

struct TableLayout {
  char separator = ',';
  Index lines_above = 0;  ///< Titles, comments and blank lines before the first row.
  Index title_rows = 0;   ///< Those of them that hold anything.
  bool has_header = false;
  bool has_row_names = false;  ///< The first column, which the header leaves out.
  Index width = 0;             ///< Columns, without any empty ones at the end.
};

/// Looks at `lines` without reading them. What `options` sets is taken as given. Throws FileError
/// where the first row could as well be names as data.
[[nodiscard]] TableLayout find_layout(LineReader& lines, const ReadOptions& options);

}  // namespace mercer::io

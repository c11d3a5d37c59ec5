/// Finds how a table is laid out from its first lines.
#pragma once

#include <mercer/dataset.h>

#include "io/first_rows.h"
#include "io/record_reader.h"
#include "io/table.h"

namespace mercer::io {

struct TableLayout {
  char separator = ',';
  Quoting quoting = Quoting::csv;
  Index lines_above = 0;  ///< Titles, comments and blank lines before the first row.
  Index title_rows = 0;   ///< Those of them that hold anything.
  std::vector<std::string> first_row{};
  std::optional<bool> has_header = false;  ///< Empty if that row could as well be names as data.
  bool header_may_recur = false;  ///< A copy of it cannot be data, so files were joined there.
  bool has_rule = false;          ///< The second row is dashes under the header.
  bool has_row_names = false;     ///< The first column, which the header leaves out.
  Index width = 0;                ///< Columns, without any empty ones at the end.
  std::vector<TableColumn> declared{};  ///< The columns, if something but a header names them.
};

/// From the first lines. What `options` sets is taken as given.
[[nodiscard]] TableLayout guess_layout(std::string_view preview, const ReadOptions& options);

/// Of the table that starts at rows[first], which are those of `preview`.
[[nodiscard]] TableLayout layout_from(TextRows rows, Index first, char separator,
                                      std::optional<bool> has_header, std::string_view preview);

}  // namespace mercer::io

/// The two readings of a table's column: as numbers, and as a few values that recur.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/table.h"
#include "tables/spelling.h"

namespace mercer::io {

struct Numbers {
  /// Of a cell that is a number, but not one that can be used.
  struct Fault {
    Index row;
    std::string message;
  };

  std::vector<double> values{};  ///< NaN for a missing one, and for text. True is 1 and false is 0.
  Index numbers = 0;             ///< The cells that are numbers,
  Index truths = 0;              ///< those of them that are "true" or "false",
  Index missing = 0;             ///< the cells with no value,
  Index texts = 0;               ///< and the rest.
  std::optional<Fault> first_fault{};
  Index first_text_row = 0;
  std::string first_text{};
  bool starts_with_text = false;
};

[[nodiscard]] Numbers parse_numbers(const Table& table, const TableColumn& column,
                                    const Spelling& spelling);

/// Throws for the first text in `numbers`, ending the message with `remedy` if there is one, and
/// for a number that is infinite or in doubt.
void require_numbers(const Table& table, const TableColumn& column, const Numbers& numbers,
                     std::string_view remedy = {});

/// Both of those.
[[nodiscard]] Numbers read_numbers(const Table& table, const TableColumn& column,
                                   const Spelling& spelling);

/// Throws unless every cell is a number.
[[nodiscard]] std::vector<double> read_weights(const Table& table, const TableColumn& column,
                                               const Spelling& spelling);

/// The column's own cells, or its numbers as text, which are then kept in `made`.
[[nodiscard]] const TextCells& text_cells(const TableColumn& column, TextCells& made);

struct Level {
  std::string text;  ///< Clean, and empty for a missing value.
  Index count = 0;
  Index first_row = 0;
};

struct Levels {
  std::vector<Level> levels;  ///< In order of appearance.
  std::vector<Index> codes;   ///< For each row, its place in `levels`.
};

[[nodiscard]] Levels read_levels(const TableColumn& column, const Spelling& spelling);

/// Gives `visit` those of one run of rows after another, until it returns false, which is then
/// returned. Where few values recur, short runs are several times faster, as they stay in the
/// cache.
bool read_levels_in_runs(const TableColumn& column, const Spelling& spelling,
                         const std::function<bool(Levels)>& visit, Index run = most_batch_rows);

}  // namespace mercer::io

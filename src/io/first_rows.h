/// A file's first rows, from which its layout is found.
#pragma once

#include <mercer/matrix.h>

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace mercer::io {

/// In the order of trial. Commas and spaces come last, as they occur inside cells too.
inline constexpr std::string_view usual_separators = "\t;|, ";

struct TextRow {
  Index line = 0;
  std::vector<std::string> cells;

  [[nodiscard]] Index size() const { return std::ssize(cells); }
  [[nodiscard]] Index filled() const;
  [[nodiscard]] Index extent() const;  ///< The cells up to the last that is not empty.
  [[nodiscard]] bool is_comment() const { return cells[0] == "#" || cells[0].starts_with("# "); }
  [[nodiscard]] bool is_prose() const;  ///< A comment, Excel's sep= line, or a lone text.
};

using TextRows = std::span<const TextRow>;

/// The rows of `preview` that hold anything.
[[nodiscard]] std::vector<TextRow> split_rows(std::string_view preview, char separator);

/// Whether the cells are dashes such as rule off a header in Markdown. Single ones may be values.
template <class Cells>
[[nodiscard]] bool is_rule(const Cells& cells) {
  const auto is_dashes = [](std::string_view cell) {
    return cell.empty() ||
           (cell.find_first_not_of("-:+=") == cell.npos && cell.find('-') != cell.npos);
  };
  return std::ranges::all_of(cells, is_dashes) &&
         std::ranges::any_of(cells, [](std::string_view cell) { return cell.size() > 1; });
}

/// Whether they are "0", "1", "2", …, as pandas names columns that have no names.
[[nodiscard]] bool count_from_zero(std::span<const std::string> cells);

}  // namespace mercer::io

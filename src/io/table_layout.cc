#include "io/table_layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "io/header_row.h"
#include "io/numbers.h"

namespace mercer::io {
namespace {

/// The commonest number of cells in a row (the largest, in a tie), and how many rows have it.
std::pair<Index, Index> usual_width(TextRows rows) {
  std::map<Index, Index> counts;
  for (const TextRow& row : rows) ++counts[row.size()];
  std::pair<Index, Index> usual;
  for (const auto& [width, count] : counts) {
    if (count >= usual.second) usual = {width, count};
  }
  return usual;
}

double share_of_numbers(TextRows rows) {
  Index numbers = 0, filled = 0;
  for (const TextRow& row : rows) {
    numbers += std::ranges::count_if(row.cells, is_number);
    filled += row.filled();
  }
  return static_cast<double>(numbers) / static_cast<double>(filled);
}

/// The separator that gives the most rows one width, and then the one that leaves the most numbers
/// whole.
char find_separator(std::string_view preview) {
  char best = ',';
  std::pair<Index, double> best_merit;
  for (const char separator : usual_separators) {
    if (preview.find(separator) == preview.npos) continue;
    const std::vector<TextRow> rows = split_rows(preview, separator);
    const auto [width, count] = usual_width(rows);
    if (width < 2) continue;
    const std::pair merit(count, share_of_numbers(rows));
    if (separator == ' ' && best_merit.first > 0 && merit.second <= 0.5) continue;
    if (merit > best_merit) std::tie(best, best_merit) = std::tie(separator, merit);
  }
  return best;
}

/// The number of rows above the table. Rows that are narrow or mostly empty count only if a header
/// follows them. Without one they may be faulty data, so only comments and lone texts are passed.
Index count_titles(TextRows rows, const ReadOptions& options) {
  const Index width = usual_width(rows).first;
  std::vector<Index> filled;
  for (const TextRow& row : rows) filled.push_back(row.filled());
  const Index fullest = std::min(width, std::ranges::max(filled));

  Index titles = 0;
  for (; titles + 1 < std::ssize(rows); ++titles) {
    const TextRow& row = rows[titles];
    const bool fits = row.extent() <= width && row.size() >= fullest;
    const bool more_comments = row.is_comment() && rows[titles + 1].is_comment();
    if (fits && 2 * filled[titles] > fullest && !more_comments) break;
  }
  if (titles == 0) return 0;
  if (options.header.value_or(true) && titles + 1 < std::ssize(rows) &&
      starts_with_header(rows.subspan(titles), options).value_or(false)) {
    return titles;
  }
  return std::ranges::find_if_not(rows.first(titles), &TextRow::is_prose) - rows.begin();
}

/// R's write.table starts each row with its name, and gives that column no place in the header. The
/// names differ, and are in quotes or count from 1.
bool has_row_names(TextRows rows, std::string_view preview) {
  const TextRow& header = rows[0];
  if (rows.size() < 2 || header.size() < 2 || header.filled() < header.size() ||
      std::ranges::any_of(header.cells, is_number)) {
    return false;
  }
  std::set<std::string_view> names;
  bool counting = rows.size() > 2;
  for (const TextRow& row : rows.subspan(1)) {
    if (row.size() != header.size() + 1 || !names.insert(row.cells[0]).second) return false;
    counting &= parse_integer(row.cells[0]) == std::ssize(names);
  }
  const bool ends_with_separator = std::ranges::all_of(
      rows.subspan(1), [](const TextRow& row) { return row.cells.back().empty(); });
  const bool quoted = preview.starts_with('"') &&
                      preview.find(fmt::format("\n\"{}\"", rows[1].cells[0])) != preview.npos;
  return !ends_with_separator && (counting || quoted) &&
         (rows.size() == 2 || starts_with_header(rows.subspan(1), {}) != true);
}

/// Dashes that come again in their columns are values.
bool has_rule(TextRows rows) {
  if (rows.size() < 2 || !is_rule(rows[1].cells)) return false;
  return std::ranges::none_of(rows.subspan(2), [&](const TextRow& row) {
    for (Index j = 0; j < std::min(row.size(), rows[1].size()); ++j) {
      if (row.cells[j].size() == 2 && row.cells[j] == rows[1].cells[j]) return true;
    }
    return false;
  });
}

}  // namespace

TableLayout layout_from(TextRows rows, Index first, char separator, std::optional<bool> has_header,
                        std::string_view preview) {
  rows = rows.subspan(first);
  const TextRow& top = rows[0];
  TableLayout layout{.separator = separator,
                     .lines_above = top.line - 1,
                     .title_rows = first,
                     .first_row = top.cells,
                     .has_header = has_header,
                     .header_may_recur = !std::ranges::all_of(top.cells, is_number),
                     .has_rule = has_header == true && has_rule(rows),
                     .has_row_names = has_header == true && has_row_names(rows, preview)};
  for (const TextRow& row : rows) layout.width = std::max(layout.width, row.extent());
  layout.width = layout.has_row_names ? top.size() + 1 : std::min(layout.width, top.size());
  return layout;
}

TableLayout guess_layout(std::string_view preview, const ReadOptions& options) {
  const char separator = options.separator ? *options.separator : find_separator(preview);
  const std::vector<TextRow> rows = split_rows(preview, separator);
  if (rows.empty()) return {.separator = separator};
  if (options.header.value_or(true) && has_row_names(rows, preview))
    return layout_from(rows, 0, separator, true, preview);
  const Index titles = options.skip_lines ? 0 : count_titles(rows, options);
  const std::optional<bool> has_header =
      options.header ? options.header : starts_with_header(TextRows(rows).subspan(titles), options);
  return layout_from(rows, titles, separator, has_header, preview);
}

}  // namespace mercer::io

#include "io/table_layout.h"

#include <fmt/core.h>
#include <mercer/errors.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <tuple>

#include "io/numbers.h"
#include "io/record_reader.h"
#include "io/text.h"

namespace mercer::io {
namespace {

struct Row {
  Index line = 0;
  std::vector<std::string> cells;

  [[nodiscard]] Index size() const { return std::ssize(cells); }
  [[nodiscard]] Index filled() const { return size() - std::ranges::count(cells, std::string()); }
  /// The cells up to the last that is not empty.
  [[nodiscard]] Index extent() const {
    Index count = size();
    while (count > 0 && cells[count - 1].empty()) --count;
    return count;
  }
};

using Rows = std::span<const Row>;

/// The rows of `preview` that hold anything.
std::vector<Row> split(std::string_view preview, char separator) {
  LineReader lines(preview);
  RecordReader records(lines, separator);
  std::vector<Row> rows;
  try {
    while (records.next()) {
      Row row{records.line(), {records.cells().begin(), records.cells().end()}};
      if (row.filled() > 0) rows.push_back(std::move(row));
    }
  } catch (const FileError&) {
    // The preview may end inside quotes. A real fault is met again when the file is read.
  }
  return rows;
}

/// The commonest number of cells in a row (the largest, in a tie), and how many rows have it.
std::pair<Index, Index> usual_width(Rows rows) {
  std::map<Index, Index> counts;
  for (const Row& row : rows) ++counts[row.size()];
  std::pair<Index, Index> usual;
  for (const auto& [width, count] : counts) {
    if (count >= usual.second) usual = {width, count};
  }
  return usual;
}

double share_of_numbers(Rows rows) {
  Index numbers = 0, filled = 0;
  for (const Row& row : rows) {
    numbers += std::ranges::count_if(row.cells, is_number);
    filled += row.filled();
  }
  return static_cast<double>(numbers) / static_cast<double>(filled);
}

/// The separator that gives the most rows one width, and then the one that leaves the most numbers
/// whole. Commas and spaces come last, as they occur inside cells too.
char find_separator(std::string_view preview) {
  char best = ',';
  std::pair<Index, double> best_merit;
  for (const char separator : {'\t', ';', '|', ',', ' '}) {
    if (preview.find(separator) == preview.npos) continue;
    const std::vector<Row> rows = split(preview, separator);
    const auto [width, count] = usual_width(rows);
    if (width < 2) continue;
    const std::pair merit(count, share_of_numbers(rows));
    if (separator == ' ' && best_merit.first > 0 && merit.second <= 0.5) continue;
    if (merit > best_merit) std::tie(best, best_merit) = std::tie(separator, merit);
  }
  return best;
}

/// How the cells of a row compare with those below them.
struct HeaderEvidence {
  Index names = 0;              ///< Texts that stand above numbers.
  Index repeats = 0;            ///< Texts that occur again below.
  Index strangers = 0;          ///< Texts that do not, though they stand above a few that do.
  std::vector<double> numbers;  ///< From left to right.
  bool fractions_below = false;
};

/// Whether `column` has many rows for each of its values.
bool holds_categories(const std::vector<const Row*>& rows, Index column) {
  constexpr std::size_t rows_for_each = 10;
  std::set<std::string_view> values;
  for (const Row* row : rows) {
    if (column < row->size()) values.insert(row->cells[column]);
    if (rows_for_each * values.size() > rows.size()) return false;
  }
  return !values.empty();
}

HeaderEvidence weigh_first_row(Rows rows) {
  std::vector<const Row*> below;
  for (const Row& row : rows.subspan(1)) {
    // A header comes again where files were joined end to end.
    if (row.cells != rows[0].cells) below.push_back(&row);
  }
  HeaderEvidence evidence;
  for (Index column = 0; column < rows[0].size(); ++column) {
    const std::string& first = rows[0].cells[column];
    Index numbers = 0, texts = 0;
    bool repeated = false;
    for (const Row* row : below) {
      if (column >= row->size()) continue;
      const std::string& cell = row->cells[column];
      if (is_missing_number(cell)) continue;
      const bool number = is_number(cell);
      ++(number ? numbers : texts);
      evidence.fractions_below |= number && cell.find_first_of(".,") != cell.npos;
      repeated |= cell == first;
    }
    if (is_number(first)) {
      evidence.numbers.push_back(parse_cell(first, '.').value_or(0));
    } else if (repeated) {
      ++evidence.repeats;
    } else if (!is_missing_number(first)) {
      if (numbers > texts) {
        ++evidence.names;
      } else if (holds_categories(below, column)) {
        ++evidence.strangers;
      }
    }
  }
  return evidence;
}

/// Whether the first of `rows` names the columns, or nothing if that is unclear.
std::optional<bool> starts_with_header(Rows rows) {
  const auto [names, repeats, strangers, numbers, fractions_below] = weigh_first_row(rows);
  const Index values = repeats + std::ssize(numbers);
  if (names >= values) return true;
  // A name may be one of its column's values, as "edible" is above "edible" and "poisonous".
  if (numbers.empty() && names + strangers > repeats) return true;
  if (numbers.empty() && strangers == repeats) return {};
  if (repeats > 0) return names == 0 ? std::optional(false) : std::nullopt;
  // Names may be numbers: years, wavelengths, or the 0, 1, 2, … that pandas gives by default.
  const bool rising = std::ranges::adjacent_find(numbers, std::greater_equal{}) == numbers.end();
  if (names > 0) return rising ? std::optional(true) : std::nullopt;
  bool counting = numbers.size() >= (fractions_below ? 3 : 6);
  for (std::size_t i = 0; i < numbers.size(); ++i) counting &= numbers[i] == static_cast<double>(i);
  return counting;
}

/// The number of rows above the table. Rows that are narrow or mostly empty count only if a header
/// follows them. Without one they may be faulty data, so only comments and lone texts are passed.
Index count_titles(Rows rows, const ReadOptions& options) {
  const Index width = usual_width(rows).first;
  std::vector<Index> filled;
  for (const Row& row : rows) filled.push_back(row.filled());
  const Index fullest = std::min(width, std::ranges::max(filled));
  const auto is_comment = [](const Row& row) {
    return row.cells[0] == "#" || row.cells[0].starts_with("# ");
  };

  Index titles = 0;
  for (; titles + 1 < std::ssize(rows); ++titles) {
    const Row& row = rows[titles];
    const bool fits = row.extent() <= width && row.size() >= fullest;
    const bool more_comments = is_comment(row) && is_comment(rows[titles + 1]);
    if (fits && 2 * filled[titles] > fullest && !more_comments) break;
  }
  if (titles == 0) return 0;
  if (options.header.value_or(true) && titles + 1 < std::ssize(rows) &&
      starts_with_header(rows.subspan(titles)).value_or(false)) {
    return titles;
  }
  const auto is_prose = [&](const Row& row) {
    return is_comment(row) || (row.size() == 1 && !is_number(row.cells[0]));
  };
  return std::ranges::find_if_not(rows.first(titles), is_prose) - rows.begin();
}

/// R's write.table starts each row with its name, and gives that column no place in the header. The
/// names differ, and are in quotes or count from 1.
bool has_row_names(Rows rows, std::string_view preview) {
  const Row& header = rows[0];
  if (rows.size() < 3 || header.size() < 2 || header.filled() < header.size() ||
      std::ranges::any_of(header.cells, is_number)) {
    return false;
  }
  std::set<std::string_view> names;
  bool counting = true;
  for (const Row& row : rows.subspan(1)) {
    if (row.size() != header.size() + 1 || !names.insert(row.cells[0]).second) return false;
    counting &= parse_integer(row.cells[0]) == std::ssize(names);
  }
  const bool ends_with_separator =
      std::ranges::all_of(rows.subspan(1), [](const Row& row) { return row.cells.back().empty(); });
  const bool quoted = preview.starts_with('"') &&
                      preview.find(fmt::format("\n\"{}\"", rows[1].cells[0])) != preview.npos;
  return !ends_with_separator && (counting || quoted) &&
         starts_with_header(rows.subspan(1)) != true;
}

}  // namespace

TableLayout find_layout(LineReader& lines, const ReadOptions& options) {
  const std::string_view preview = lines.preview();
  TableLayout layout{.separator = options.separator ? *options.separator : find_separator(preview)};
  const std::vector<Row> all_rows = split(preview, layout.separator);
  if (all_rows.empty()) return layout;

  if (options.header.value_or(true) && has_row_names(all_rows, preview)) {
    layout.has_header = layout.has_row_names = true;
    layout.width = all_rows[1].size();
    return layout;
  }
  layout.title_rows = options.skip_lines ? 0 : count_titles(all_rows, options);
  const Rows rows = Rows(all_rows).subspan(layout.title_rows);
  layout.lines_above = rows[0].line - 1;
  for (const Row& row : rows) layout.width = std::max(layout.width, row.extent());
  layout.width = std::min(layout.width, rows[0].size());

  const std::optional<bool> header = options.header ? options.header : starts_with_header(rows);
  if (!header) {
    lines.fail(lines.line() + rows[0].line,
               fmt::format("the row {} could be column names or data; say which with --header or "
                           "--no-header",
                           quote_list(rows[0].cells)));
  }
  layout.has_header = *header;
  return layout;
}

}  // namespace mercer::io

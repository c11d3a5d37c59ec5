#include "io/table_reader.h"

#include <fmt/format.h>
#include <mercer/errors.h>

#include <algorithm>

#include "compute/parallel.h"
#include "io/arff_header.h"
#include "io/batches.h"
#include "io/decimal_marks.h"
#include "io/expected_layout.h"
#include "io/record_reader.h"
#include "io/table_layout.h"
#include "io/text.h"

namespace mercer::io {
namespace {

using Cells = std::span<const std::string_view>;

bool all_empty(Cells cells) { return std::ranges::all_of(cells, &std::string_view::empty); }

/// The lines of rows that were not data.
struct SkippedRows {
  Index count = 0;
  std::vector<Index> first_lines{};

  void add(Index line) {
    constexpr Index most_named = 10;
    if (count++ < most_named) first_lines.push_back(line);
  }
  /// Takes those of a piece that follows the line `above`.
  void add(const SkippedRows& piece, Index above) {
    for (const Index line : piece.first_lines) add(above + line);
    count += piece.count - std::ssize(piece.first_lines);
  }
  [[nodiscard]] std::string describe() const {
    return fmt::format("Skipped {} with no values or with the header again: line{} {}{}.",
                       count_of(count, "row"), count == 1 ? "" : "s", fmt::join(first_lines, ", "),
                       count > std::ssize(first_lines) ? " and more" : "");
  }
};

std::string describe(char separator) {
  switch (separator) {
    case ',':
      return "commas";
    case ';':
      return "semicolons";
    case '\t':
      return "tabs";
    case ' ':
      return "spaces";
    default:
      return quote({&separator, 1});
  }
}

std::vector<TableColumn> name_columns(std::vector<std::string> header, const TableLayout& layout) {
  const Index width = layout.width;
  if (layout.has_row_names) header.emplace(header.begin());
  std::vector<TableColumn> columns = layout.declared;
  for (Index i = std::ssize(columns); i < width; ++i)
    columns.push_back({.name = header.empty() ? default_name(i) : header[i]});
  // NumPy writes its header as a comment.
  if (width > 0 && columns[0].name.starts_with("# ")) columns[0].name.erase(0, 2);
  tidy_names(columns);
  return columns;
}

void append_row(Table& table, Cells cells) {
  auto cell = cells.begin();
  for (TableColumn& column : table.columns) std::get<TextCells>(column.cells).push_back(*cell++);
  ++table.rows;
}

std::string_view first_lines(std::string_view text, Index most) {
  std::size_t end = 0;
  for (; most > 0 && end < text.size(); --most) end = text.find('\n', end) + 1;
  return text.substr(0, end);
}

class RowReader {
 public:
  RowReader(LineReader& lines, const TableLayout& layout, const ReadOptions& options)
      : lines_(lines), layout_(layout), options_(options), first_line_(lines.line() + 1) {}

  /// With `take`, that gets the rows, and the table that is returned has none.
  Table read(std::vector<std::string>& notes, const std::function<void(const Table&)>& take) {
    RecordReader records(lines_, layout_.separator, layout_.quoting);
    if (layout_.has_header == true && records.next()) {
      header_.assign(records.cells().begin(), records.cells().end());
    }
    Part whole{{.origin = {.file = lines_.source()},
                .columns = name_columns(header_, layout_),
                .has_header = !header_.empty() || !layout_.declared.empty(),
                .dialect = {layout_.separator, options_.decimal_mark, options_.missing,
                            options_.header || options_.expected}}};
    Index rows = 0;
    std::size_t held_bytes = 0;
    for (bool has_more = true; has_more;) {
      std::string_view batch = lines_.upcoming(batch_bytes);
      if (lines_.line() <= first_line_) batch = first_lines(batch, 1);  // It may be a rule.
      if (take) batch = first_lines(batch, most_batch_rows - whole.table.rows);
      held_bytes += batch.empty() ? batch_bytes : batch.size();
      if (!read_in_parallel(batch, whole)) {
        const Index last = lines_.line() + std::ranges::count(batch, '\n');
        while ((has_more = records.next())) {
          add(records, lines_, whole);
          if (lines_.line() >= last) break;
        }
      }
      // A column's block of a few cells would cost more than it holds.
      const bool is_full = whole.table.rows >= most_batch_rows / 8 || held_bytes >= 4 * batch_bytes;
      if (has_more && !(take && is_full)) continue;
      rows += whole.table.rows;
      find_decimal_marks(whole.table);
      if (take && whole.table.rows > 0) {
        take(whole.table);
        whole.table.clear_rows();
      }
      held_bytes = 0;
    }
    if (rows == 0) {
      whole.table.origin.fail(
          header_.empty() ? "there is no data"
                          : "there is a header but no data; if that row is data, pass --no-header");
    }
    if (whole.skipped.count > 0) notes.push_back(whole.skipped.describe());
    return std::move(whole.table);
  }

 private:
  static constexpr std::size_t batch_bytes = 1 << 20;
  static constexpr std::size_t piece_bytes = batch_bytes / 16;
  /// Each piece has all the columns, which for more would outweigh its cells.
  static constexpr Index widest_in_parallel = 2048;

  struct alignas(64) Part {  // No two threads write to one cache line.
    Table table;
    SkippedRows skipped{};
    Index lines = 0;
  };

  void add(const RecordReader& records, const LineReader& lines, Part& part) const {
    const Cells cells = records.cells();
    const bool fits = std::ssize(cells) >= layout_.width && all_empty(cells.subspan(layout_.width));
    const bool may_be_rule =
        !fits || (layout_.has_rule && &lines == &lines_ && records.line() == first_line_ + 1);
    if (all_empty(cells) || (may_be_rule && is_rule(cells)) ||
        (layout_.header_may_recur && std::ranges::equal(cells, header_))) {
      return part.skipped.add(records.line());
    }
    if (!fits) lines.fail(records.line(), describe_misfit(cells));
    append_row(part.table, cells);
    part.table.origin.lines.push_back(records.line());
  }

  [[nodiscard]] std::string describe_misfit(Cells cells) const {
    const auto has_mark = [](std::string_view cell) {
      return cell.find(byte_order_mark) != cell.npos;
    };
    if (std::ranges::any_of(cells, has_mark)) return std::string(misplaced_byte_order_mark);
    return fmt::format(
        "the row that starts with {} has {}, but the table from line {} has {} (separated by {}); "
        "give each row a cell for each column, or pass --skip-lines or --separator{}",
        quote(cells[0]), count_of(std::ssize(cells), "cell"), first_line_,
        count_of(layout_.width, "column"), describe(layout_.separator),
        layout_.separator == '\t' ? " (space takes any run of tabs for one)" : "");
  }

  /// Without quotes, each line is a record by itself. It reads nothing and returns false if the
  /// batch has a quote, or a fault, whose message needs the lines to be read in order.
  bool read_in_parallel(std::string_view batch, Part& whole) {
    if (batch.size() < 2 * piece_bytes || batch.find('"') != batch.npos ||
        layout_.width > widest_in_parallel || layout_.quoting == Quoting::arff) {
      return false;
    }
    std::vector<std::string_view> pieces;
    for (std::string_view rest = batch; !rest.empty(); rest.remove_prefix(pieces.back().size())) {
      pieces.push_back(rest.substr(0, rest.find('\n', std::min(piece_bytes, rest.size() - 1)) + 1));
    }
    parts_.resize(std::max(parts_.size(), pieces.size()));
    try {
      parallel_for(std::ssize(pieces), 1,
                   [&](Index k, Index) { read_piece(pieces[k], parts_[k]); });
    } catch (const FileError&) {
      parts_.clear();
      return false;
    }
    const std::span parts = std::span(parts_).first(pieces.size());
    parallel_for(layout_.width, 8, [&](Index begin, Index end) {
      for (Index j = begin; j < end; ++j) {
        auto& cells = std::get<TextCells>(whole.table.columns[j].cells);
        for (Part& part : parts) cells.take(std::get<TextCells>(part.table.columns[j].cells));
      }
    });
    for (std::size_t k = 0; k < parts.size(); ++k) {
      const Table& own = parts[k].table;
      for (const Index line : own.origin.lines)
        whole.table.origin.lines.push_back(lines_.line() + line);
      whole.table.rows += own.rows;
      whole.skipped.add(parts[k].skipped, lines_.line());
      lines_.pass(pieces[k].size(), parts[k].lines);
    }
    return true;
  }

  void read_piece(std::string_view text, Part& part) const {
    part.table.columns.resize(layout_.width);
    part.table.origin.lines.clear();
    part.table.rows = 0;
    part.skipped = {};
    LineReader lines(text);
    for (RecordReader records(lines, layout_.separator); records.next();) add(records, lines, part);
    part.lines = lines.line();
  }

  LineReader& lines_;
  const TableLayout& layout_;
  const ReadOptions& options_;
  Index first_line_;
  std::vector<std::string> header_;
  std::vector<Part> parts_;  ///< Kept from batch to batch, for their memory.
};

TableLayout find_layout(LineReader& lines, const ReadOptions& options) {
  const std::string_view preview = lines.preview();
  if (looks_like_arff(preview)) return read_arff_header(lines);
  const auto expected = options.expected ? find_expected_layout(preview, options) : std::nullopt;
  return expected ? *expected : guess_layout(preview, options);
}

}  // namespace

Table read_table(LineReader& lines, const ReadOptions& options, std::vector<std::string>& notes,
                 const std::function<void(const Table&)>& take) {
  const TableLayout layout = find_layout(lines, options);
  for (Index i = 0; i < layout.lines_above; ++i) std::ignore = lines.next();
  const Index line = lines.line() + 1;
  if (!layout.has_header) {
    lines.fail(
        line,
        fmt::format("the row {} could be column names or data; say which with "
                    "--header or --no-header, and pass over further headings with --skip-lines",
                    quote_list(layout.first_row)));
  }
  if (layout.title_rows > 0) {
    notes.push_back(fmt::format("Skipped {} above the table, which starts on line {}.",
                                count_of(layout.title_rows, "title row"), line));
  }
  return RowReader(lines, layout, options).read(notes, take);
}

std::string describe_table(const Table& heading, Index rows) {
  const Dialect& dialect = heading.dialect;
  const bool commas = dialect.decimal_mark ? dialect.decimal_mark == ','
                                           : std::ranges::count(heading.columns, ',',
                                                                &TableColumn::decimal_mark) > 0;
  return fmt::format(
      "Read {} of {}, separated by {}, with {}{}.", count_of(rows, "row"),
      count_of(std::ssize(heading.columns), "column"), describe(dialect.separator.value_or(',')),
      heading.has_header ? "a header" : "no header", commas ? " and decimal commas" : "");
}

}  // namespace mercer::io

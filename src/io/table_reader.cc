#include "io/table_reader.h"

#include <fmt/core.h>
#include <mercer/errors.h>

#include <algorithm>

#include "compute/parallel.h"
#include "io/batches.h"
#include "io/record_reader.h"
#include "io/table_layout.h"
#include "io/text.h"
#include "io/total_row.h"

namespace mercer::io {
namespace {

using Cells = std::span<const std::string_view>;

bool all_empty(Cells cells) { return std::ranges::all_of(cells, &std::string_view::empty); }

/// Bare separators, or the dashes that rule off a header or stand for "no unit".
bool is_filler(Cells cells) {
  return std::ranges::all_of(cells, [](std::string_view cell) {
    const bool aligned = cell.starts_with(":-") || cell.ends_with("-:");  // As in Markdown.
    return cell.find_first_not_of(aligned ? "-:" : "-") == cell.npos;
  });
}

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
  std::vector<TableColumn> columns(width);
  for (Index i = 0; i < width; ++i) {
    columns[i].name = header.empty() ? default_name(i) : header[i];
  }
  // NumPy writes its header as a comment.
  if (width > 0 && columns[0].name.starts_with("# ")) columns[0].name.erase(0, 2);
  tidy_names(columns);
  return columns;
}

void append_row(Table& table, Cells cells, const std::vector<std::string>& missing) {
  const bool has_gaps = !missing.empty();
  auto cell = cells.begin();
  for (TableColumn& column : table.columns) {
    const bool gap = has_gaps && std::ranges::find(missing, *cell) != missing.end();
    std::get<TextCells>(column.cells).push_back(gap ? std::string_view() : *cell);
    ++cell;
  }
  ++table.rows;
}

std::string_view first_lines(std::string_view text, Index most) {
  std::size_t end = 0;
  for (; most > 0 && end < text.size(); --most) end = text.find('\n', end) + 1;
  return text.substr(0, end);
}

/// It keeps its memory.
void clear_rows(Table& table) {
  for (TableColumn& column : table.columns) std::get<TextCells>(column.cells).clear();
  table.origin.lines.clear();
  table.rows = 0;
}

class RowReader {
 public:
  RowReader(LineReader& lines, const TableLayout& layout, const ReadOptions& options)
      : lines_(lines), layout_(layout), options_(options), first_line_(lines.line() + 1) {}

  /// With `take`, that gets the rows, and the table that is returned has none.
  Table read(std::vector<std::string>& notes, const std::function<void(const Table&)>& take = {}) {
    RecordReader records(lines_, layout_.separator);
    if (layout_.has_header && records.next()) {
      header_.assign(records.cells().begin(), records.cells().end());
    }
    Part whole{{.origin = {.file = lines_.source()},
                .columns = name_columns(header_, layout_),
                .has_header = layout_.has_header}};
    std::size_t held_bytes = 0;
    for (bool has_more = true; has_more;) {
      std::string_view batch = lines_.upcoming(batch_bytes);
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
      if (take && whole.table.rows > 0 && (is_full || !has_more)) {
        take(whole.table);
        clear_rows(whole.table);
        held_bytes = 0;
      }
    }
    if (whole.skipped > 0) {
      notes.push_back(fmt::format("Skipped {} with no values or with the header again.",
                                  count_of(whole.skipped, "row")));
    }
    return std::move(whole.table);
  }

 private:
  static constexpr std::size_t batch_bytes = 1 << 20;
  static constexpr std::size_t piece_bytes = batch_bytes / 16;
  /// Each piece has all the columns, which for more would outweigh its cells.
  static constexpr Index widest_in_parallel = 2048;

  struct alignas(64) Part {  // No two threads write to one cache line.
    Table table;
    Index skipped = 0;
    Index lines = 0;
  };

  void add(const RecordReader& records, const LineReader& lines, Part& part) const {
    const Cells cells = records.cells();
    if (is_filler(cells) || std::ranges::equal(cells, header_)) {
      ++part.skipped;
      return;
    }
    if (std::ssize(cells) < layout_.width || !all_empty(cells.subspan(layout_.width))) {
      lines.fail(
          records.line(),
          fmt::format("the row that starts with {} has {}, but the table from line {} has {} "
                      "(separated by {})",
                      quote(cells[0]), count_of(std::ssize(cells), "cell"), first_line_,
                      count_of(layout_.width, "column"), describe(layout_.separator)));
    }
    append_row(part.table, cells, options_.missing);
    part.table.origin.lines.push_back(records.line());
  }

  /// Without quotes, each line is a record by itself. It reads nothing and returns false if the
  /// batch has a quote, or a fault, whose message needs the lines to be read in order.
  bool read_in_parallel(std::string_view batch, Part& whole) {
    if (batch.size() < 2 * piece_bytes || batch.find('"') != batch.npos ||
        layout_.width > widest_in_parallel) {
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
      whole.skipped += parts[k].skipped;
      lines_.pass(pieces[k].size(), parts[k].lines);
    }
    return true;
  }

  void read_piece(std::string_view text, Part& part) const {
    part.table.columns.resize(layout_.width);
    part.table.origin.lines.clear();
    part.table.rows = part.skipped = 0;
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

/// Leaves `lines` at the table's first row.
TableLayout pass_titles(LineReader& lines, const ReadOptions& options,
                        std::vector<std::string>& notes) {
  const TableLayout layout = find_layout(lines, options);
  for (Index i = 0; i < layout.lines_above; ++i) std::ignore = lines.next();
  if (layout.title_rows > 0) {
    notes.push_back(fmt::format("Skipped {} above the table, which starts on line {}.",
                                count_of(layout.title_rows, "title row"), lines.line() + 1));
  }
  return layout;
}

[[noreturn]] void refuse_empty(const Table& table) {
  table.origin.fail(table.has_header
                        ? "there is a header but no data; if that row is data, pass --no-header"
                        : "there is no data");
}

}  // namespace

Table read_table(LineReader& lines, const ReadOptions& options, std::vector<std::string>& notes) {
  const TableLayout layout = pass_titles(lines, options, notes);
  Table table = RowReader(lines, layout, options).read(notes);
  if (table.rows == 0) refuse_empty(table);
  DecimalMarks marks(options.decimal_mark);
  marks.add(table);
  marks.settle(table, layout.separator);
  if (const std::optional<Index> line = find_totals(*batches_of(table))) {
    notes.push_back(describe_totals(*line));
    std::vector<bool> keep(table.rows, true);
    keep.back() = false;
    table = table.select(keep);
  }
  notes.push_back(describe_table(table, table.rows, layout.separator));
  return table;
}

TableOutline read_table_in_batches(
    LineReader& lines, const ReadOptions& options, std::vector<std::string>& notes,
    const std::function<void(const Table&, const DecimalMarks&)>& take) {
  const TableLayout layout = pass_titles(lines, options, notes);
  DecimalMarks marks(options.decimal_mark);
  bool is_empty = true;
  Table heading = RowReader(lines, layout, options).read(notes, [&](const Table& batch) {
    is_empty = false;
    marks.add(batch);
    take(batch, marks);
  });
  if (is_empty) refuse_empty(heading);
  marks.settle(heading, layout.separator);
  return {std::move(heading), layout.separator};
}

std::string describe_totals(Index line) {
  return fmt::format("Skipped the totals on line {}.", line);
}

std::string describe_table(const Table& heading, Index rows, char separator) {
  const bool commas = std::ranges::count(heading.columns, ',', &TableColumn::decimal_mark) > 0;
  return fmt::format("Read {} of {}, separated by {}, with {}{}.", count_of(rows, "row"),
                     count_of(std::ssize(heading.columns), "column"), describe(separator),
                     heading.has_header ? "a header" : "no header",
                     commas ? " and decimal commas" : "");
}

}  // namespace mercer::io

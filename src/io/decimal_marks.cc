#include "io/decimal_marks.h"

#include <fmt/core.h>

#include <optional>
#include <set>

#include "io/numbers.h"
#include "io/text.h"

namespace mercer::io {

void DecimalMarks::Evidence::add(const TextCells& cells, const Origin& origin) {
  if (mark || (!doubtful_line && !cells.may_contain('.') && !cells.may_contain(','))) return;
  cells.visit_while([&](Index row, std::string_view cell) {
    const auto with_point = parse_cell(cell, '.');
    const auto with_comma = parse_cell(cell, ',');
    if (with_point.has_value() != with_comma.has_value()) {
      mark = with_point ? '.' : ',';
    } else if (with_point != with_comma && !doubtful_line) {
      doubtful_line = origin.line(row);
      doubtful_cell = cell;
    }
    if (!is_missing(cell)) ++(with_point || with_comma ? numbers : texts);
    return !mark;
  });
}

void DecimalMarks::add(const Table& batch) {
  evidence_.resize(batch.columns.size());
  for (std::size_t i = 0; !given_ && i < evidence_.size(); ++i)
    evidence_[i].add(std::get<TextCells>(batch.columns[i].cells), batch.origin);
}

void DecimalMarks::settle(Table& table, char separator) const {
  std::set<char> marks;
  if (given_) marks.insert(*given_);
  for (const Evidence& own : evidence_) {
    if (own.mark) marks.insert(*own.mark);
  }
  for (std::size_t i = 0; i < evidence_.size(); ++i) {
    const auto& [mark, line, cell, numbers, texts] = evidence_[i];
    TableColumn& column = table.columns[i];
    if (mark || marks.size() == 1) {
      column.decimal_mark = mark.value_or(*marks.begin());
    } else if (line && numbers >= texts && separator != ',' &&
               (separator == ';' || cell.find(',') != cell.npos)) {
      Origin{.file = table.origin.file}.fail(
          *line, column.name,
          fmt::format("{} could be {} or {}; say which with --decimal point or "
                      "--decimal comma",
                      quote(cell), format_number(parse_cell(cell, '.').value_or(0)),
                      format_number(parse_cell(cell, ',').value_or(0))));
    }
  }
}

}  // namespace mercer::io

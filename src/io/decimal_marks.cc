#include "io/decimal_marks.h"

#include "io/numbers.h"

namespace mercer::io {

void find_decimal_marks(Table& table) {
  for (TableColumn& column : table.columns) {
    const auto* cells = std::get_if<TextCells>(&column.cells);
    if (cells == nullptr || column.decimal_mark || column.is_typed) continue;
    if (!cells->may_contain('.') && !cells->may_contain(',')) continue;
    cells->visit_while([&](Index /*row*/, std::string_view cell) {
      const bool with_point = parse_cell(cell, '.').has_value();
      if (with_point != parse_cell(cell, ',').has_value())
        column.decimal_mark = with_point ? '.' : ',';
      return !column.decimal_mark;
    });
  }
}

}  // namespace mercer::io

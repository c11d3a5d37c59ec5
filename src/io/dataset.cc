// A Dataset, and the making of one from columns in memory.
#include <fmt/core.h>
#include <mercer/dataset.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "io/batches.h"
#include "io/decimal_marks.h"
#include "io/text.h"

namespace mercer {
namespace {

io::TableColumn to_table_column(Column column) {
  io::TableColumn result{.name = std::move(column.name)};
  if (auto* numbers = std::get_if<std::vector<double>>(&column.cells)) {
    result.cells = std::move(*numbers);
  } else {
    for (const std::string& cell : std::get<std::vector<std::string>>(column.cells)) {
      if (!io::is_utf8(cell)) {
        throw std::invalid_argument(fmt::format("column {} has {}, which is not UTF-8",
                                                io::quote(result.name), io::quote(cell)));
      }
      std::get<io::TextCells>(result.cells).push_back(io::trim(cell));
    }
  }
  return result;
}

}  // namespace

Dataset::Dataset(std::vector<Column> columns) {
  if (columns.empty()) throw std::invalid_argument("a table needs at least one column");
  const auto is_named = [](const Column& column) { return !column.name.empty(); };
  io::Table table{.has_header = std::ranges::any_of(columns, is_named)};
  for (Column& column : columns) {
    if (!table.has_header) column.name = io::default_name(std::ssize(table.columns));
    const Index rows =
        std::visit([](const auto& cells) { return std::ssize(cells); }, column.cells);
    if (!table.columns.empty() && rows != table.rows) {
      throw std::invalid_argument(fmt::format("column {} has {}, but those before it have {}",
                                              io::quote(column.name), io::count_of(rows, "row"),
                                              table.rows));
    }
    table.rows = rows;
    table.columns.push_back(to_table_column(std::move(column)));
  }
  io::tidy_names(table.columns);
  io::find_decimal_marks(table);
  contents_ = std::make_shared<const Contents>(Contents{std::move(table), {}});
}

DataFormat Dataset::format() const {
  if (contents_->stored)
    return contents_->stored->outline().libsvm ? DataFormat::libsvm : DataFormat::table;
  return std::holds_alternative<io::Table>(contents_->rows) ? DataFormat::table
                                                            : DataFormat::libsvm;
}

Index Dataset::rows() const {
  if (contents_->stored) return contents_->stored->rows();
  const auto* table = std::get_if<io::Table>(&contents_->rows);
  return table != nullptr ? table->rows : std::get<io::LibsvmRows>(contents_->rows).rows();
}

const std::vector<std::string>& Dataset::notes() const { return contents_->notes; }

const std::vector<std::string>& Dataset::warnings() const { return contents_->warnings; }

}  // namespace mercer

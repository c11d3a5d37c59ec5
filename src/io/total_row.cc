#include "io/total_row.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "io/numbers.h"
#include "io/text.h"

namespace mercer::io {
namespace {

bool ends_with_caption(const TableColumn& column) {
  std::string_view last;
  if (const auto* cells = std::get_if<TextCells>(&column.cells))
    cells->for_each([&](Index, std::string_view cell) { last = cell; });
  const std::string key = name_key(last.substr(0, last.find(':')));
  return key == "total" || key == "totals" || key == "grandtotal" || key == "sum";
}

class ColumnSum {
 public:
  void add(const TableColumn& column) {
    if (const auto* cells = std::get_if<TextCells>(&column.cells)) {
      cells->for_each([&](Index, std::string_view cell) {
        add(parse_cell(cell, column.decimal_mark).value_or(0));
      });
      return;
    }
    for (const double value : std::get<std::vector<double>>(column.cells))
      add(std::isnan(value) ? 0 : value);
  }

  [[nodiscard]] bool ends_with_sum() const {
    constexpr double display_rounding = 1e-3;
    return last_ != 0 && std::abs(last_ - above_) <= display_rounding * std::abs(above_);
  }

 private:
  void add(double value) { above_ += std::exchange(last_, value); }

  double above_ = 0, last_ = 0;
};

}  // namespace

std::optional<Index> find_totals(const Batches& batches) {
  if (batches.rows() <= 2) return {};
  const Batch end = batches.read(batches.count() - 1, std::array<Index, 1>{0});
  if (!ends_with_caption(*end.columns[0])) return {};
  std::vector<ColumnSum> sums(batches.heading().columns.size());
  for (Index b = 0; b < batches.count(); ++b) {
    const Batch batch = batches.read(b, all_indices(std::ssize(sums)));
    for (std::size_t j = 0; j < sums.size(); ++j) sums[j].add(*batch.columns[j]);
  }
  if (std::ranges::none_of(sums, &ColumnSum::ends_with_sum)) return {};
  return end.table->origin.lines.back();
}

}  // namespace mercer::io

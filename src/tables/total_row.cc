#include "tables/total_row.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "io/numbers.h"
#include "io/text.h"
#include "tables/column_values.h"

namespace mercer::io {
namespace {

std::string last_cell(const Batches& batches, Index position) {
  const Batch end = batches.read(batches.count() - 1, std::array{position});
  if (const auto* values = std::get_if<std::vector<double>>(&end.columns[0]->cells))
    return format_number(values->back());
  std::string_view last;
  std::get<TextCells>(end.columns[0]->cells).for_each([&](Index, std::string_view cell) {
    last = cell;
  });
  return std::string(last);
}

/// A column's last number, beside those above it.
struct ColumnSum {
  double last = 0, above = 0, largest_above = 0;
  Index terms = 0;  ///< That are not zero.

  ColumnSum(const Batches& batches, Index position, const Spelling& spelling) {
    for (Index b = 0; b < batches.count(); ++b) {
      const Batch batch = batches.read(b, std::array{position});
      for (const double value : parse_numbers(*batch.table, *batch.columns[0], spelling).values) {
        above += last;
        largest_above = std::max(largest_above, std::abs(last));
        terms += last != 0 ? 1 : 0;
        last = std::isnan(value) ? 0 : value;
      }
    }
  }

  [[nodiscard]] bool is_sum() const {
    constexpr double display_rounding = 1e-3;
    return last != 0 && std::abs(last - above) <= display_rounding * std::abs(above);
  }
  [[nodiscard]] bool is_sum_beyond_chance() const {
    constexpr Index least_terms = 5;
    return is_sum() && terms >= least_terms && std::abs(last) > largest_above;
  }
};

bool occurs_above(const Batches& batches, Index position, std::string_view text) {
  Index count = 0;
  for (Index b = 0; b < batches.count() && count < 2; ++b) {
    const Batch batch = batches.read(b, std::array{position});
    TextCells made;
    text_cells(*batch.columns[0], made).visit_while([&](Index, std::string_view cell) {
      return (count += cell == text ? 1 : 0) < 2;
    });
  }
  return count > 1;
}

/// Each column costs a pass, so it gives up on an ordinary row after two or three.
bool ends_with_totals(const Batches& batches, const Speller& speller) {
  const bool has_caption = find_caption(batches).has_value();
  const std::vector<TableColumn>& columns = batches.heading().columns;
  Index sums = 0, clear_sums = 0, others = 0;
  for (Index j = 0; j < std::ssize(columns); ++j) {
    const std::string last = last_cell(batches, j);
    const Spelling spelling = speller.for_training(columns[j]);
    const std::optional<double> number = parse_cell(last, spelling.decimal_mark);
    if (is_missing_number(last) || number == 0) continue;
    if (!number) {
      if (!has_caption && occurs_above(batches, j, last)) return false;
      continue;
    }
    const ColumnSum sum(batches, j, spelling);
    if (has_caption && sum.is_sum()) return true;
    ++(sum.is_sum() ? sums : others);
    clear_sums += sum.is_sum_beyond_chance() ? 1 : 0;
    if (!has_caption && others > sums + 1) return false;
  }
  return others == 0 ? clear_sums > 0 : clear_sums > 1 && sums > others;
}

/// It drops fewer than all the rows, and none but from the last batch.
class AllButLastRows final : public Batches {
 public:
  AllButLastRows(std::shared_ptr<const Batches> all, Index dropped) : all_(std::move(all)) {
    outline_ = all_->outline();
    outline_.starts.back() -= dropped;
    if (rows() == start(count() - 1)) outline_.starts.pop_back();
  }

  [[nodiscard]] Batch read(Index batch, Indices positions) const override {
    Batch whole = all_->read(batch, positions);
    if (batch + 1 < all_->count()) return whole;
    std::vector<bool> keep(rows() - start(batch), true);
    keep.resize(whole.table->rows);
    return whole.select(keep);
  }

 private:
  std::shared_ptr<const Batches> all_;
};

/// The rows at the end with nothing in their second and last columns, such as "Source: …".
Index count_footnotes(const Batches& batches) {
  const Index width = std::ssize(batches.heading().columns);
  if (width < 2 || !batches.heading().dialect.separator) return 0;
  const Batch end = batches.read(batches.count() - 1, std::array{Index{1}, width - 1});
  Index filled = 0;
  for (const TableColumn* column : end.columns) {
    if (const auto* values = std::get_if<std::vector<double>>(&column->cells)) {
      const auto last =
          std::find_if(values->rbegin(), values->rend(), [](double x) { return !std::isnan(x); });
      filled = std::max(filled, values->rend() - last);
    } else {
      std::get<TextCells>(column->cells).for_each([&](Index row, std::string_view cell) {
        if (!is_missing(cell)) filled = std::max(filled, row + 1);
      });
    }
  }
  return filled == 0 ? 0 : end.table->rows - filled;
}

}  // namespace

std::optional<std::string> find_caption(const Batches& batches) {
  if (batches.rows() == 0) return {};
  const std::string last = last_cell(batches, 0);
  const std::string key = name_key(last.substr(0, last.find(':')));
  const bool is_caption = key == "total" || key == "totals" || key == "grandtotal" || key == "sum";
  return is_caption ? std::optional(last) : std::nullopt;
}

std::shared_ptr<const Batches> drop_totals(std::shared_ptr<const Batches> batches,
                                           const Speller& speller,
                                           std::vector<std::string>& notes) {
  if (batches->rows() <= 2 || !batches->heading().dialect.may_have_totals) return batches;
  // A row of totals may itself have nothing in those columns.
  for (const Index footnotes : std::set<Index>{0, count_footnotes(*batches)}) {
    const std::shared_ptr<const Batches> body =
        footnotes == 0 ? batches : std::make_shared<const AllButLastRows>(batches, footnotes);
    if (body->rows() <= 2 || !ends_with_totals(*body, speller)) continue;
    const Batch end = body->read(body->count() - 1, {});
    notes.push_back(fmt::format("Left out {}, which holds the columns' totals{}.",
                                end.table->origin.place(end.table->rows - 1),
                                footnotes > 0 ? ", and what follows it" : ""));
    return std::make_shared<const AllButLastRows>(body, 1);
  }
  return batches;
}

}  // namespace mercer::io

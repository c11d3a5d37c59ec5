#include "tables/column_values.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <unordered_map>
#include <utility>

#include "data/matrix_rows.h"
#include "io/decimal_cells.h"
#include "io/numbers.h"
#include "io/text.h"

namespace mercer::io {
namespace {

/// Collects levels, spelling out each distinct cell only once.
class LevelCounter {
 public:
  template <class Spell>
  void add(Index row, std::string_view cell, Spell spell) {
    const auto [known, is_new_cell] = by_cell_.try_emplace(cell);
    if (is_new_cell) {
      const auto [level, is_new] = by_text_.try_emplace(spell(cell), std::ssize(result_.levels));
      if (is_new) result_.levels.push_back({level->first, 0, row});
      known->second = level->second;
    }
    ++result_.levels[known->second].count;
    result_.codes.push_back(known->second);
  }

  [[nodiscard]] Index rows() const { return std::ssize(result_.codes); }
  [[nodiscard]] Levels take() { return std::exchange(*this, {}).result_; }

 private:
  std::unordered_map<std::string_view, Index> by_cell_;
  std::unordered_map<std::string, Index> by_text_;
  Levels result_;
};

/// The fast path, for the commonest cells: short runs of digits. It gives −1 for any other.
Index parse_digits(std::string_view cell) {
  if (cell.empty() || cell.size() > 15) return -1;  // 15 digits are exact in a double.
  Index value = 0;
  for (const char c : cell) {
    if (!is_digit(c)) return -1;
    value = 10 * value + (c - '0');
  }
  return value;
}

/// Stores and counts a number, or a missing value if `value` is NaN.
void add_value(Numbers& numbers, Index row, double value) {
  numbers.values[row] = value;
  if (std::isnan(value)) ++numbers.missing;
  if (std::isinf(value) && !numbers.first_fault)
    numbers.first_fault = {row, "the number is infinite; correct it or leave the cell empty"};
}

void check_doubt(Numbers& numbers, Index row, std::string_view cell, const Spelling& spelling) {
  if (numbers.first_fault || cell.find_first_of(spelling.doubtful_marks) == cell.npos) return;
  const auto with_point = parse_cell(cell, '.'), with_comma = parse_cell(cell, ',');
  if (!with_point || !with_comma || with_point == with_comma) return;
  numbers.first_fault = {
      row, fmt::format("{} could be {} or {}; say which with --decimal point or --decimal comma",
                       quote(cell), format_number(*with_point), format_number(*with_comma))};
}

void add_cell(Numbers& numbers, Index row, std::string_view cell, const Spelling& spelling) {
  if (!spelling.missing.empty() && spelling.names_missing(cell))
    return add_value(numbers, row, NAN);
  const std::string_view figure = spelling.unit.empty() ? cell : without_unit(cell, spelling.unit);
  std::optional<double> number = parse_cell(figure, spelling.decimal_mark);
  if (!number && spelling.takes_other_mark)
    number = parse_cell(figure, spelling.decimal_mark == '.' ? ',' : '.');
  if (number) {
    add_value(numbers, row, *number);
    if (!spelling.doubtful_marks.empty()) check_doubt(numbers, row, figure, spelling);
  } else if (const auto truth = parse_truth(cell)) {
    add_value(numbers, row, *truth);
    ++numbers.truths;
  } else if (is_missing_number(cell)) {
    add_value(numbers, row, NAN);
  } else {
    numbers.values[row] = NAN;
    if (numbers.texts++ > 0) return;
    numbers.first_text_row = row;
    numbers.starts_with_text = row == 0;
    numbers.first_text = clean_text(cell);
  }
}

/// A cache holds text with decimal points as numbers, which stand only if the point is certain.
bool holds_numbers(const TableColumn& column, const Spelling& spelling) {
  const bool takes_point =
      spelling.decimal_mark == '.' && spelling.doubtful_marks.find('.') == std::string_view::npos;
  return !std::holds_alternative<TextCells>(column.cells) && (column.places.empty() || takes_point);
}

}  // namespace

Numbers parse_numbers(const Table& table, const TableColumn& column, const Spelling& spelling) {
  Numbers result;
  if (holds_numbers(column, spelling)) {
    result.values = std::get<std::vector<double>>(column.cells);
    const Index rows_to_count = are_finite(result.values) ? 0 : table.rows;
    for (Index row = 0; row < rows_to_count; ++row) {
      const double value = result.values[row];
      if (!spelling.names_missing(value)) add_value(result, row, value);
    }
  } else {
    TextCells made;
    const TextCells& cells = text_cells(column, made);
    result.values.resize(table.rows);
    const auto read = [&](Index row, std::string_view cell) {
      const Index digits = parse_digits(cell);
      if (digits > 0) result.values[row] = static_cast<double>(digits);
      if (digits < 0) add_cell(result, row, cell, spelling);
    };
    if (!cells.read_digits(table.rows, result.values.data())) cells.for_each(read);
  }
  for (Index row = 0; !spelling.missing_numbers.empty() && row < table.rows; ++row) {
    if (spelling.names_missing(result.values[row])) add_value(result, row, NAN);
  }
  result.numbers = table.rows - result.missing - result.texts;
  return result;
}

void require_numbers(const Table& table, const TableColumn& column, const Numbers& numbers,
                     std::string_view remedy) {
  const std::optional<Numbers::Fault>& fault = numbers.first_fault;
  if (numbers.texts == 0) {
    if (fault) table.origin.fail(fault->row, column.name, fault->message);
    return;
  }
  std::string message = fmt::format("{} is not a number", quote(numbers.first_text));
  if (numbers.texts > 1 && !table.origin.is_part)
    message += fmt::format(" (one of {} such cells)", with_commas(numbers.texts));
  if (!table.origin.file.empty()) {
    message += numbers.starts_with_text && numbers.texts == 1 && !table.origin.is_part
                   ? "; remove the line if it holds units or headings, or else correct the cell"
                   : "; correct it";
    message += fmt::format(", or name it as a missing value with --missing{}", remedy);
  }
  table.origin.fail(numbers.first_text_row, column.name, message);
}

Numbers read_numbers(const Table& table, const TableColumn& column, const Spelling& spelling) {
  Numbers numbers = parse_numbers(table, column, spelling);
  require_numbers(table, column, numbers);
  return numbers;
}

std::vector<double> read_weights(const Table& table, const TableColumn& column,
                                 const Spelling& spelling) {
  Numbers numbers = read_numbers(table, column, spelling);
  for (Index row = 0; row < table.rows; ++row) {
    if (std::isnan(numbers.values[row])) {
      table.origin.fail(row, column.name,
                        "the weight is missing; a weight of 0 leaves the row out");
    }
    if (numbers.values[row] < 0) {
      table.origin.fail(row, column.name,
                        "the weight is negative; a weight of 0 leaves the row out");
    }
  }
  return std::move(numbers.values);
}

const TextCells& text_cells(const TableColumn& column, TextCells& made) {
  const auto* values = std::get_if<std::vector<double>>(&column.cells);
  if (values == nullptr) return std::get<TextCells>(column.cells);
  return made = spell_decimals(*values, column.places);
}

Levels read_levels(const TableColumn& column, const Spelling& spelling) {
  Levels all;
  const auto keep = [&](Levels own) {
    all = std::move(own);
    return true;
  };
  read_levels_in_runs(column, spelling, keep, std::numeric_limits<Index>::max());
  return all;
}

bool read_levels_in_runs(const TableColumn& column, const Spelling& spelling,
                         const std::function<bool(Levels)>& visit, Index run) {
  const auto spell = [&](std::string_view cell) {
    const bool is_usual_spelling =
        is_missing(cell) && std::ranges::count(spelling.not_missing, cell) == 0;
    return is_usual_spelling || spelling.names_missing(cell) ? std::string() : clean_text(cell);
  };
  TextCells made;
  LevelCounter counter;
  bool goes_on = true;
  text_cells(column, made).visit_while([&](Index row, std::string_view cell) {
    counter.add(row, cell, spell);
    return goes_on = counter.rows() < run || visit(counter.take());
  });
  return goes_on && visit(counter.take());
}

}  // namespace mercer::io

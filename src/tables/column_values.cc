#include "tables/column_values.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "io/decimal_cells.h"
#include "io/numbers.h"
#include "io/text.h"
#include "tables/lookup.h"

namespace mercer::io {
namespace {

/// Collects levels, spelling out each distinct cell only once.
template <class Cell>
class LevelCounter {
 public:
  template <class Spell>
  void add(Cell cell, Spell spell) {
    const auto [known, is_new_cell] = by_cell_.try_emplace(cell);
    if (is_new_cell) {
      const auto [level, is_new] = by_text_.try_emplace(spell(cell), std::ssize(result_.levels));
      if (is_new) result_.levels.push_back({level->first, 0, std::ssize(result_.codes)});
      known->second = level->second;
    }
    ++result_.levels[known->second].count;
    result_.codes.push_back(known->second);
  }

  [[nodiscard]] Levels take() { return std::move(result_); }

 private:
  std::unordered_map<Cell, Index> by_cell_;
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

/// Stores and counts a number, or a gap if `value` is NaN.
void add_value(Numbers& numbers, Index row, double value) {
  numbers.values[row] = value;
  if (std::isnan(value)) ++numbers.gaps;
  if (std::isinf(value) && !numbers.first_infinite_row) numbers.first_infinite_row = row;
}

void add_cell(Numbers& numbers, Index row, std::string_view cell, char decimal_mark) {
  if (const auto number = parse_cell(cell, decimal_mark)) {
    add_value(numbers, row, *number);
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

}  // namespace

Numbers parse_numbers(const Table& table, const TableColumn& column) {
  Numbers result;
  if (const auto* cells = std::get_if<TextCells>(&column.cells)) {
    result.values.resize(table.rows);
    const auto read = [&](Index row, std::string_view cell) {
      const Index digits = parse_digits(cell);
      if (digits > 0) result.values[row] = static_cast<double>(digits);
      if (digits < 0) add_cell(result, row, cell, column.decimal_mark);
    };
    if (!cells->read_digits(table.rows, result.values.data())) cells->for_each(read);
  } else {
    result.values = std::get<std::vector<double>>(column.cells);
    const Index rows_to_count = are_finite(result.values) ? 0 : table.rows;
    for (Index row = 0; row < rows_to_count; ++row) add_value(result, row, result.values[row]);
  }
  result.numbers = table.rows - result.gaps - result.texts;
  return result;
}

void refuse_infinity(const Table& table, const TableColumn& column, const Numbers& numbers) {
  // Among texts, "Infinity" is a word like any other.
  if (numbers.first_infinite_row && numbers.numbers > numbers.texts) {
    table.origin.fail(*numbers.first_infinite_row, column.name,
                      "the number is infinite; correct it or leave the cell empty");
  }
}

Numbers read_numbers(const Table& table, const TableColumn& column) {
  Numbers numbers = parse_numbers(table, column);
  refuse_infinity(table, column, numbers);
  return numbers;
}

void refuse_text(const Table& table, const TableColumn& column, const Numbers& numbers,
                 std::string_view remedy) {
  if (numbers.texts == 0) return;
  std::string message = fmt::format("{} is not a number", quote(numbers.first_text));
  if (numbers.texts > 1 && !table.origin.is_part)
    message += fmt::format(" (one of {} such cells)", with_commas(numbers.texts));
  if (!table.origin.file.empty()) {
    message += numbers.starts_with_text && numbers.texts == 1 && !table.origin.is_part
                   ? "; remove the line if it holds units or headings, or else correct the cell"
                   : "; correct it";
    message += fmt::format(", or name it as a gap with --missing{}", remedy);
  }
  table.origin.fail(numbers.first_text_row, column.name, message);
}

std::vector<double> read_weights(const Table& table, const TableColumn& column) {
  Numbers numbers = read_numbers(table, column);
  refuse_text(table, column, numbers);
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

bool are_finite(const std::vector<double>& values) {
  double flag = 0;  // In this form, with no early exit, compilers vectorise the loop.
  for (const double value : values) flag = value * 0 == 0 ? flag : 1;
  return flag == 0;
}

bool are_exact(const std::vector<double>& values) {
  return std::ranges::none_of(values, [](double x) { return std::abs(x) >= 0x1p53; });
}

Levels read_levels(const TableColumn& column) {
  const auto* cells = std::get_if<TextCells>(&column.cells);
  TextCells spelled;
  if (cells == nullptr) {
    const auto& values = std::get<std::vector<double>>(column.cells);
    if (column.places.empty()) return to_levels(values);
    spelled = spell_decimals(values, column.places);
    cells = &spelled;
  }
  LevelCounter<std::string_view> counter;
  cells->for_each([&](Index, std::string_view cell) {
    counter.add(cell, [](std::string_view text) {
      return is_missing(text) ? std::string() : clean_text(text);
    });
  });
  return counter.take();
}

Levels to_levels(const std::vector<double>& values) {
  LevelCounter<std::optional<double>> counter;  // NaN is not equal to itself, so it is no key.
  for (const double value : values) {
    counter.add(std::isnan(value) ? std::nullopt : std::optional(value),
                [](std::optional<double> x) { return x ? format_number(*x) : std::string(); });
  }
  return counter.take();
}

void warn_of_near_duplicates(const Table& table, const TableColumn& column,
                             const std::vector<Level>& levels, std::vector<std::string>& warnings) {
  std::unordered_map<std::string, const Level*> seen;
  for (const Level& level : levels) {
    const auto [other, is_new] = seen.try_emplace(value_key(level.text), &level);
    if (is_new) continue;
    warnings.push_back(fmt::format(
        "Column {} has both {} ({}) and {} ({}). They count as different values; if they are one, "
        "spell them alike.",
        quote(column.name), quote(other->second->text),
        table.origin.place(other->second->first_row), quote(level.text),
        table.origin.place(level.first_row)));
    return;
  }
}

}  // namespace mercer::io

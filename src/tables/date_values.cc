#include "tables/date_values.h"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <numbers>

#include "io/dates.h"
#include "io/numbers.h"
#include "io/text.h"

namespace mercer::io {
namespace {

double read_time(const Table& table, const TableColumn& column, const Level& level,
                 ColumnEncoding::Kind kind, std::optional<DateOrder> known_order) {
  std::optional<double> days;
  for (const DateOrder order : date_orders) {
    if (known_order.value_or(order) != order) continue;
    const std::optional<Time> time = parse_time(level.text, order);
    if (!time || time->has_date != (kind == ColumnEncoding::Kind::date)) continue;
    if (!time->has_order) return time->days;
    if (days && days != time->days) {
      table.origin.fail(
          level.first_row, column.name,
          fmt::format("{} could be {} or {}; say which with --date-order", quote(level.text),
                      format_date(*days), format_date(time->days)));
    }
    days = time->days;
  }
  if (days) return *days;
  const bool has_other_order = known_order && is_time(level.text);
  table.origin.fail(
      level.first_row, column.name,
      fmt::format("{} is not {}, as the column's values were in training; {}", quote(level.text),
                  describe_time(kind, known_order),
                  has_other_order ? "give this file's order with --date-order"
                                  : "correct it, or name it as a missing value with --missing"));
}

}  // namespace

double days_in(Cycle cycle) {
  return std::array{1.0, 7.0, days_in_year}.at(static_cast<std::size_t>(cycle));
}

double phase(double days, double period) {
  return 2 * std::numbers::pi * std::fmod(days, period) / period;
}

std::string describe_time(ColumnEncoding::Kind kind, std::optional<DateOrder> order) {
  if (kind == ColumnEncoding::Kind::time) return "a time of day";
  constexpr std::array firsts{"day", "month", "year"};
  return order
             ? fmt::format("a date with the {} first", firsts.at(static_cast<std::size_t>(*order)))
             : "a date";
}

Numbers read_times(const Table& table, const TableColumn& column, ColumnEncoding::Kind kind,
                   const Spelling& spelling) {
  Numbers result;
  read_levels_in_runs(column, spelling, [&](const Levels& run) {
    std::vector<double> days;
    for (const Level& level : run.levels) {
      const bool has_value = !is_missing_number(level.text);
      days.push_back(has_value ? read_time(table, column, level, kind, spelling.date_order) : NAN);
      (has_value ? result.numbers : result.missing) += level.count;
    }
    for (const Index code : run.codes) result.values.push_back(days[code]);
    return true;
  });
  return result;
}

}  // namespace mercer::io

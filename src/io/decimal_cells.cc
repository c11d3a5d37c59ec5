#include "io/decimal_cells.h"

#include <fmt/core.h>

#include <cmath>

#include "io/numbers.h"
#include "io/text.h"

namespace mercer::io {
namespace {

/// `cell` parses to `value`.
std::optional<std::uint8_t> find_places(std::string_view cell, double value) {
  constexpr std::size_t exact_digits = 15;
  if (!(std::abs(value) < 0x1p53)) return {};
  const std::string_view digits = cell.substr(cell[0] == '-' ? 1 : 0);
  std::size_t point = digits.size();
  bool is_plain = is_digit(digits[0]) && is_digit(digits.back());
  for (std::size_t at = 0; at < digits.size(); ++at) {
    if (digits[at] == '.') point = at;
    is_plain = is_plain && digits[at] <= '9';  // No exponent.
  }
  const bool has_point = point < digits.size();
  if (digits.size() > exact_digits)
    return has_point ? std::optional(shortest_places) : std::nullopt;
  if (is_plain && (digits[0] != '0' || point == 1))
    return has_point ? digits.size() - point - 1 : 0;
  return format_number(value) == cell ? std::optional(shortest_places) : std::nullopt;
}

}  // namespace

std::optional<DecimalCells> to_decimal_cells(const TextCells& cells) {
  if (!cells.may_contain('.')) return {};
  DecimalCells result;
  bool suits = true;
  cells.visit_while([&](Index, std::string_view cell) {
    const double value = parse_number(cell).value_or(NAN);
    const auto places = std::isnan(value) ? std::nullopt : find_places(cell, value);
    result.values.push_back(value);
    result.places.push_back(places.value_or(0));
    return suits = places || is_missing(cell);
  });
  return suits ? std::optional(std::move(result)) : std::nullopt;
}

TextCells spell_decimals(std::span<const double> values, std::span<const std::uint8_t> places) {
  TextCells cells;
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (std::isnan(values[row])) {
      cells.push_back("");
    } else if (places.empty() || places[row] == shortest_places) {
      cells.push_back(format_number(values[row]));
    } else {
      cells.push_back(fmt::format("{:.{}f}", values[row], int{places[row]}));
    }
  }
  return cells;
}

}  // namespace mercer::io

// The limits of options.h, as people type them.
#include <fmt/core.h>
#include <mercer/options.h>

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <limits>
#include <stdexcept>
#include <utility>

#include "io/numbers.h"
#include "io/text.h"

namespace mercer {
namespace {

using Units = std::initializer_list<std::pair<std::string_view, double>>;

/// A finite number ≥ 0, times the factor of the unit that follows it.
std::optional<double> parse_quantity(std::string_view text, Units units) {
  const std::string lower = io::ascii_lowercase(io::trim(text));
  for (const auto& [unit, factor] : units) {
    if (!lower.ends_with(unit)) continue;
    const auto value =
        io::parse_number(io::trim(std::string_view(lower).substr(0, lower.size() - unit.size())));
    if (value && *value >= 0 && std::isfinite(*value * factor)) return *value * factor;
  }
  return {};
}

/// Rounds down. A limit beyond the range of Index can never be reached, so it saturates.
Index to_count(double value) {
  return value >= 0x1p63 ? std::numeric_limits<Index>::max() : static_cast<Index>(value);
}

[[noreturn]] void refuse(std::string_view text, std::string_view wanted) {
  throw std::invalid_argument(fmt::format("{} is not {}", io::quote(text), wanted));
}

}  // namespace

Index parse_budget(std::string_view text, Index rows) {
  if (const auto count = io::parse_integer(io::trim(text)); count && *count >= 0) return *count;
  const double entries = static_cast<double>(rows) * static_cast<double>(rows);
  if (const auto percent = parse_quantity(text, {{"%", 1}})) {
    return to_count(*percent * entries / 100);
  }
  const auto value = parse_quantity(text, {{"", 1}});
  if (!value) refuse(text, "a budget: give a count such as 5000000 or 1e7, or a share such as 1%");
  const bool share = *value <= 1 && text.find_first_of(".eE") != text.npos;
  return to_count(share ? *value * entries : *value);
}

Index parse_bytes(std::string_view text) {
  const auto bytes = parse_quantity(text, {{"", 1},
                                           {"b", 1},
                                           {"k", 0x1p10},
                                           {"kb", 0x1p10},
                                           {"kib", 0x1p10},
                                           {"m", 0x1p20},
                                           {"mb", 0x1p20},
                                           {"mib", 0x1p20},
                                           {"g", 0x1p30},
                                           {"gb", 0x1p30},
                                           {"gib", 0x1p30},
                                           {"t", 0x1p40},
                                           {"tb", 0x1p40},
                                           {"tib", 0x1p40}});
  if (!bytes) refuse(text, "a size: give bytes, or a number and a unit such as 500M or 2G");
  return to_count(*bytes);
}

double parse_seconds(std::string_view text) {
  const auto seconds =
      parse_quantity(text, {{"", 1}, {"s", 1}, {"ms", 1e-3}, {"m", 60}, {"min", 60}, {"h", 3600}});
  if (!seconds) refuse(text, "a time: give seconds, or a number and a unit such as 30s, 5m or 2h");
  return *seconds;
}

Index parse_count(std::string_view text, Index least, Index most) {
  const double real = io::parse_number(text).value_or(NAN);
  const bool is_exact = std::abs(real) < 0x1p53 && real == std::floor(real);
  const std::optional<Index> count = is_exact ? static_cast<Index>(real) : io::parse_integer(text);
  if (!count || *count < least) refuse(text, fmt::format("a whole number of at least {}", least));
  if (*count > most) refuse(text, fmt::format("at most {}", most));
  return *count;
}

}  // namespace mercer

#include "io/numbers.h"

#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "io/text.h"

namespace mercer::io {
namespace {

using namespace std::string_view_literals;

bool strip_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text = trim(text.substr(prefix.size()));
  return true;
}

bool strip_suffix(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text = trim(text.substr(0, text.size() - suffix.size()));
  return true;
}

void strip_currency(std::string_view& text) {
  if (const std::size_t size = currency_sign_at_start(text)) {
    text = trim(text.substr(size));
    return;
  }
  for (std::size_t size = 1; size <= std::min<std::size_t>(text.size(), 4); ++size) {
    if (currency_sign_at_start(text.substr(text.size() - size)) != size) continue;
    text = trim(text.substr(0, text.size() - size));
    return;
  }
}

bool strip_minus(std::string_view& text) {
  if (text.starts_with('(') && text.ends_with(')')) {
    return strip_prefix(text, "(") && strip_suffix(text, ")");
  }
  return strip_prefix(text, "-") || strip_prefix(text, "−") || strip_suffix(text, "-");
}

/// `text` without its thousands separators. They count only where they make a first group of one
/// to three digits and full groups after it, so that "1,5" and "0,125" never pass for integers.
std::string ungroup(std::string_view text, char decimal_mark) {
  const std::string_view separators = decimal_mark == '.' ? ", '" : ". '";
  std::size_t at = text.find_first_not_of("0123456789");
  if (at == 0 || at > 3 || text[0] == '0' || separators.find(text[at]) == separators.npos) {
    return std::string(text);
  }
  const char separator = text[at];
  std::string digits(text.substr(0, at));
  for (; at + 4 <= text.size() && text[at] == separator; at += 4) {
    const std::string_view group = text.substr(at + 1, 3);
    if (!std::ranges::all_of(group, is_digit)) return std::string(text);
    digits += group;
  }
  if (at < text.size() && text[at] != decimal_mark) return std::string(text);
  return digits.append(text.substr(at));
}

std::optional<double> parse_formatted(std::string_view raw, char decimal_mark) {
  const std::string clean = clean_text(raw);
  std::string_view text = clean;
  const bool percent = strip_suffix(text, "%");
  strip_currency(text);  // It stands on either side of the sign: "$-5", "-$5".
  const bool negative = strip_minus(text);
  strip_currency(text);
  if (text.empty() || !(is_digit(text[0]) || text[0] == decimal_mark)) return {};
  const std::optional<double> magnitude = parse_number(ungroup(text, decimal_mark), decimal_mark);
  if (!magnitude) return {};
  return (negative ? -*magnitude : *magnitude) / (percent ? 100 : 1);
}

}  // namespace

std::optional<double> parse_number(std::string_view text, char decimal_mark) {
  if (text.size() > 1 && text[0] == '+' && text[1] != '-') text.remove_prefix(1);
  double value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = fast_float::from_chars_advanced(
      text.data(), end, value,
      fast_float::parse_options(fast_float::chars_format::general, decimal_mark));
  // Out of range, the value is zero or infinite; only some releases of fast_float say so.
  if (error == std::errc::invalid_argument || stop != end) return {};
  return value;
}

std::optional<Index> parse_integer(std::string_view text) {
  Index value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc{} || stop != end) return {};
  return value;
}

std::optional<double> parse_cell(std::string_view text, char decimal_mark) {
  const std::optional<double> plain = parse_number(text, decimal_mark);
  if (plain) return std::isnan(*plain) ? std::nullopt : plain;
  if (std::ranges::none_of(text, is_digit)) return {};
  return parse_formatted(text, decimal_mark);
}

bool is_number(std::string_view text) { return parse_cell(text, '.') || parse_cell(text, ','); }

std::string_view unit_of(std::string_view text) {
  const std::size_t end = std::min(text.find_first_not_of("+-0123456789.,"), text.size());
  const std::string_view unit = trim(text.substr(end));
  const bool is_word = unit.find(' ') == unit.npos && !unit.empty() && !is_digit(unit[0]);
  return is_word && is_number(text.substr(0, end)) && is_digit(text[end - 1]) ? unit
                                                                              : std::string_view();
}

std::string_view without_unit(std::string_view text, std::string_view unit) {
  const std::size_t start = text.size() - std::min(unit.size(), text.size());
  const bool has_unit = start > 0 && ascii_lowercase(text.substr(start)) == ascii_lowercase(unit);
  return has_unit ? trim(text.substr(0, start)) : text;
}

std::optional<double> parse_truth(std::string_view text) {
  if (text.size() != 4 && text.size() != 5) return {};
  const std::string word = ascii_lowercase(text);
  if (word == "true") return 1;
  if (word == "false") return 0;
  return {};
}

bool are_exact(std::span<const double> values) {
  return std::ranges::none_of(values, [](double x) { return std::abs(x) >= 0x1p53; });
}

std::string format_number(double value) { return fmt::format("{}", value == 0 ? 0.0 : value); }

bool is_missing(std::string_view text) {
  static constexpr std::array spellings = {""sv,     "?"sv,    "NA"sv,   "N/A"sv,
                                           "n/a"sv,  "NaN"sv,  "nan"sv,  "NULL"sv,
                                           "null"sv, "#N/A"sv, "<NA>"sv, "\\N"sv};
  return std::ranges::find(spellings, text) != spellings.end();
}

bool is_missing_number(std::string_view text) {
  static constexpr std::array spellings = {
      "-"sv,       "--"sv,      "–"sv,     "—"sv,     "."sv,      "na"sv,     "n/a"sv,
      "n.a."sv,    "nan"sv,     "-nan"sv,  "null"sv,  "none"sv,   "nil"sv,    "missing"sv,
      "#div/0!"sv, "#value!"sv, "#ref!"sv, "#num!"sv, "#name?"sv, "#null!"sv, "nat"sv};
  if (text.size() > 7) return false;
  return is_missing(text) || std::ranges::find(spellings, ascii_lowercase(text)) != spellings.end();
}

}  // namespace mercer::io

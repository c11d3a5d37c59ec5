#include "tables/lookup.h"

#include <cmath>

#include "io/numbers.h"
#include "io/text.h"

namespace mercer::io {

bool is_code(std::string_view text, char decimal_mark) {
  if (text.size() < 2 || text.find_first_not_of("0123456789.") != text.npos) return false;
  if (text[0] == '0' && is_digit(text[1])) return true;
  const std::size_t point = decimal_mark == '.' ? text.find('.') : text.npos;
  return point != text.npos && text.back() == '0' && text.find_last_not_of('0') > point;
}

std::string plain_number(std::string_view text, char decimal_mark) {
  const std::optional<double> number = parse_cell(text, decimal_mark);
  const bool is_plain = number && std::abs(*number) < 0x1p53 && !is_code(text, decimal_mark);
  return is_plain ? format_number(*number) : std::string(text);
}

std::string value_key(std::string_view value) {
  std::string key = fold_case(value);
  if (const auto truth = parse_truth(key)) return format_number(*truth);
  // Longer numbers are codes, which must not be rounded into one another.
  if (const auto number = parse_number(key); number && key.size() <= 15)
    return format_number(*number);
  if (key.size() > 1 && key.ends_with('.')) key.pop_back();
  return key;
}

std::string variant_key(std::string_view value) {
  return is_code(value, '.') ? std::string(value) : value_key(value);
}

Lookup Lookup::of_names(std::span<const std::string> names) { return {names, {name_key}}; }

Lookup Lookup::of_levels(std::span<const std::string> levels) {
  return {levels, {variant_key, value_key}};
}

Lookup::Lookup(std::span<const std::string> texts, std::initializer_list<Key> keys) {
  for (const Key key : keys) tiers_.push_back({key, {}});
  for (Index i = 0; i < std::ssize(texts); ++i) {
    exact_.try_emplace(clean_text(texts[i]), i);
    for (Tier& tier : tiers_) {
      const auto [entry, is_new] = tier.places.try_emplace(tier.key(texts[i]), i);
      if (!is_new) entry->second.reset();
    }
  }
}

std::optional<Index> Lookup::find(std::string_view text) const {
  if (const auto position = find_exactly(text)) return position;
  for (const Tier& tier : tiers_) {
    const auto entry = tier.places.find(tier.key(text));
    if (entry != tier.places.end()) return entry->second;
  }
  return {};
}

std::optional<Index> Lookup::find_exactly(std::string_view text) const {
  const auto entry = exact_.find(clean_text(text));
  return entry == exact_.end() ? std::nullopt : std::optional(entry->second);
}

std::optional<Index> Lookup::find_cell(std::string_view text, char decimal_mark) const {
  if (const auto position = find_exactly(text)) return position;
  const std::string plain = plain_number(text, decimal_mark);
  if (const auto position = find(plain)) return position;
  return plain == text ? std::nullopt : find(text);
}

}  // namespace mercer::io

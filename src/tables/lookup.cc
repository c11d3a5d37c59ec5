#include "tables/lookup.h"

#include <cmath>

#include "io/numbers.h"
#include "io/text.h"

namespace mercer::io {

std::string value_key(std::string_view value) {
  std::string key = lowercase(narrow_letters(clean_text(value)));
  if (const auto truth = parse_truth(key)) return format_number(*truth);
  // Longer numbers are codes, which must not be rounded into one another.
  if (const auto number = parse_number(key); number && key.size() <= 15)
    return format_number(*number);
  if (key.size() > 1 && key.ends_with('.')) key.pop_back();
  return key;
}

Lookup::Lookup(std::span<const std::string> texts, Key key) : key_(key) {
  for (Index i = 0; i < std::ssize(texts); ++i) {
    exact_.try_emplace(clean_text(texts[i]), i);
    const auto [entry, is_new] = loose_.try_emplace(key(texts[i]), i);
    if (!is_new) entry->second.reset();
  }
}

std::optional<Index> Lookup::find(std::string_view text) const {
  if (const auto position = find_exactly(text)) return position;
  const auto entry = loose_.find(key_(text));
  return entry == loose_.end() ? std::nullopt : entry->second;
}

std::optional<Index> Lookup::find_exactly(std::string_view text) const {
  const auto entry = exact_.find(clean_text(text));
  return entry == exact_.end() ? std::nullopt : std::optional(entry->second);
}

std::optional<Index> find_level(const Lookup& levels, std::string_view text, char decimal_mark) {
  if (const auto position = levels.find(text)) return position;
  const std::optional<double> number = parse_cell(text, decimal_mark);
  return number && std::abs(*number) < 0x1p53 ? levels.find(format_number(*number)) : std::nullopt;
}

}  // namespace mercer::io

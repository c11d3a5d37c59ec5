#include "tables/variants.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "io/text.h"
#include "tables/lookup.h"

namespace mercer::io {

MergedLevels merge_variants(const ColumnScan& scan, LevelCounts levels, bool as_spelt,
                            std::vector<std::string>& notes) {
  MergedLevels result{std::move(levels)};
  const bool are_numbers = scan.numbers().texts == 0 && scan.numbers().truths == 0;
  if (as_spelt && !are_numbers) return result;
  const std::vector<Level> spelt = std::exchange(result.counts.levels, {});
  const bool are_short =
      std::ranges::all_of(spelt, [](const Level& level) { return level.text.size() <= 2; });
  const auto describe = [&](const Level& level) {
    return fmt::format("{} ({})", quote(level.text), scan.heading().origin.place(level.first_row));
  };

  struct Group {
    std::size_t place;
    const Level* commonest;
  };
  std::unordered_map<std::string, Group> groups;
  std::vector<Level>& merged = result.counts.levels;
  std::string example;
  for (const Level& level : spelt) {
    const std::string text =
        are_numbers ? plain_number(level.text, scan.spelling().decimal_mark) : level.text;
    const auto [entry, is_new] =
        groups.try_emplace(variant_key(text), Group{merged.size(), &level});
    Group& group = entry->second;
    const bool is_doubtful = !is_new && are_short && !are_numbers;
    if (is_doubtful && !result.doubt)
      result.doubt = fmt::format("{} and {}", describe(*group.commonest), describe(level));
    if (is_new || is_doubtful) {
      merged.push_back({text, level.count, level.first_row});
      continue;
    }
    if (example.empty() && !are_numbers)
      example = fmt::format("{} and {}", describe(*group.commonest), describe(level));
    --result.counts.kinds;
    merged[group.place].count += level.count;
    if (level.count > group.commonest->count) {
      group.commonest = &level;
      merged[group.place].text = text;
    }
  }
  if (!example.empty()) {
    notes.push_back(fmt::format(
        "In column {}, spellings such as {} count as one value. To keep them apart, pass "
        "--categorical.",
        quote(scan.column().name), example));
  }
  return result;
}

}  // namespace mercer::io

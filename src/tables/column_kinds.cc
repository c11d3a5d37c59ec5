#include "tables/column_kinds.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "io/numbers.h"
#include "io/text.h"

namespace mercer::io {
namespace {

constexpr Index few_values = 16;
constexpr Index most_grades = 10;

/// In lower case. They end at punctuation, and where a capital follows a small letter.
std::vector<std::string> words_of(std::string_view name) {
  std::vector<std::string> words(1);
  for (std::size_t at = 0; at < name.size(); ++at) {
    const bool is_punctuation = std::string_view(" _-.").find(name[at]) != name.npos;
    const bool starts_word = at > 0 && name[at] >= 'A' && name[at] <= 'Z' && name[at - 1] >= 'a';
    if ((is_punctuation || starts_word) && !words.back().empty()) words.emplace_back();
    if (!is_punctuation) words.back() += ascii_lowercase(name.substr(at, 1));
  }
  return words;
}

bool has_word_id(std::string_view name) {
  const std::vector<std::string> words = words_of(name);
  return words.front() == "id" || words.back() == "id";
}

/// Weak evidence: "acid" and "neutrino" pass.
bool is_named_as_counter(std::string_view name) {
  const std::string key = name_key(name);
  return std::ranges::any_of(std::array{"id", "no", "nr", "num", "number", "index", "obs", "#",
                                        "serial", "key", "record", "case", "sample", "subject"},
                             [&](std::string_view end) { return key.ends_with(end); });
}

/// As "x", "x1" and "day" are.
bool is_named_as_quantity(std::string_view name) {
  constexpr auto names = std::to_array<std::string_view>(
      {"time", "step", "hour", "day", "week", "month", "year", "age"});
  const std::string key = name_key(name);
  return key.find_first_not_of("0123456789", 1) == key.npos ||
         std::ranges::any_of(names, [&](std::string_view start) { return key.starts_with(start); });
}

}  // namespace

bool is_named_as_identifier(std::string_view name) {
  constexpr auto names = std::to_array<std::string_view>(
      {"#", "index", "idx", "row", "rowid", "rowname", "rownames", "rownumber"});
  const std::string key = name_key(name);
  return std::ranges::count(names, key) > 0 || key.starts_with("unnamed:") || has_word_id(name);
}

bool numbers_the_rows(const ColumnScan& scan, const Surroundings& table) {
  constexpr Index too_many_for_chance = 10;
  const std::string& name = scan.column().name;
  if (name == index_name) return scan.is_whole();  // It starts again where frames were joined.
  if (is_named_as_identifier(name)) return scan.range_of_distinct_integers().has_value();
  const bool is_counter = is_named_as_counter(name);
  const double rows = 1.25 * static_cast<double>(table.rows);  // Some may have been deleted.
  if (table.rows < too_many_for_chance || !(is_counter || table.leads_other_columns) ||
      scan.moments().deviation > rows / 2) {
    return false;
  }
  const auto range = scan.range_of_distinct_integers();
  if (!range || range->second - range->first >= rows) return false;
  if (is_counter) return true;
  if (!scan.heading().has_header)
    return (range->first >= 0 && range->second <= rows) || table.is_sorted_by_class();
  if (range->first > 1 || is_named_as_quantity(name) || !table.is_sorted_by_class()) return false;
  scan.heading().origin.fail(fmt::format(
      "column {} counts the rows, which are sorted by class, so it would give the class away; pass "
      "--ignore for it if it is an identifier, or --numeric if it is a quantity",
      quote(name)));
}

bool holds_codes(const ColumnScan& scan) {
  return has_word_id(scan.column().name) && !scan.share_of_ones() && scan.is_whole();
}

std::optional<ColumnScan> find_unit(const ColumnScan& scan, const LevelCounts& counts) {
  Spelling spelling = scan.spelling();
  spelling.unit = unit_of(scan.numbers().first_text);
  if (spelling.unit.empty()) return {};
  ColumnScan best = scan.respelt(spelling);
  if (best.numbers().texts > 0 && !scan.heading().dialect.decimal_mark) {
    spelling.decimal_mark = spelling.decimal_mark == '.' ? ',' : '.';
    spelling.doubtful_marks = {};
    if (ColumnScan other = scan.respelt(spelling); other.numbers().texts == 0)
      best = std::move(other);
  }
  const Numbers& cells = best.numbers();
  const bool is_clean = cells.texts == 0, are_many = counts.kinds > most_grades;
  const bool is_quantity = best.is_whole() ? is_clean && are_many
                                           : is_clean || (are_many && cells.numbers > cells.texts);
  return is_quantity ? std::optional(std::move(best)) : std::nullopt;
}

bool is_identifier_or_prose(const LevelCounts& counts) {
  return counts.kinds > few_values && 2 * counts.kinds > counts.filled;
}

bool are_amounts(const LevelCounts& counts) {
  std::set<std::string> affixes;
  bool is_measured = false;
  for (const Level& level : counts.levels) {
    if (level.text.empty()) continue;
    std::string affix = level.text;
    std::erase_if(affix, [](char c) { return is_digit(c) || c == '.' || c == ',' || c == '-'; });
    affixes.insert(std::move(affix));
    is_measured =
        is_measured || !unit_of(level.text).empty() ||
        level.text.find_first_of(".,", level.text.find_first_of("0123456789")) != level.text.npos;
  }
  return counts.kinds > most_grades && affixes.size() == 1 && affixes.begin()->size() > 1 &&
         is_measured;
}

bool has_stray_text(const ColumnScan& scan, const LevelCounts& counts) {
  const Numbers& cells = scan.numbers();
  if (cells.texts == 0 || cells.numbers == 0) return false;
  // `counts` may hold only the commonest levels.
  constexpr std::size_t most_counted = 1024;
  std::set<std::string> different_numbers, different_texts;
  bool are_whole = true;
  scan.for_each_level([&](const Level& level) {
    if (is_missing_number(level.text)) return true;
    const std::optional<double> number = parse_cell(level.text, scan.spelling().decimal_mark);
    are_whole = are_whole && (!number || *number == std::floor(*number));
    auto& seen = number || parse_truth(level.text) ? different_numbers : different_texts;
    if (seen.size() < most_counted) seen.insert(level.text);
    return true;
  });
  const Index numbers = std::ssize(different_numbers), texts = std::ssize(different_texts);
  if (cells.texts >= cells.numbers && texts >= numbers) return false;
  if (!are_whole) return true;
  if (texts > few_values && is_identifier_or_prose(counts)) return false;  // Ticket numbers.
  // A few grades that recur, as in 2, 3, 4, "5more".
  return numbers > most_grades || cells.texts == texts ||
         (numbers > 3 && cells.numbers < 2 * numbers);
}

}  // namespace mercer::io

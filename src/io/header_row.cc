#include "io/header_row.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "io/dates.h"
#include "io/numbers.h"
#include "io/text.h"

namespace mercer::io {
namespace {

/// Before the decimal mark is known, "1,234" may be a thousand times off, but alike in all the
/// rows.
std::optional<double> rough_number(const std::string& cell) {
  const std::optional<double> with_comma =
      cell.find(',') == cell.npos ? std::nullopt : parse_cell(cell, ',');
  return with_comma ? with_comma : parse_cell(cell, '.');
}

/// What one column holds below the first row.
struct Below {
  Index numbers = 0, texts = 0;
  bool has_whole_number = false;
  double least = INFINITY, most = -INFINITY;
  std::set<std::string_view> values{};  ///< Of the texts.

  void add(const std::string& cell) {
    if (const auto number = rough_number(cell)) {
      least = std::min(least, *number);
      most = std::max(most, *number);
      has_whole_number = has_whole_number || *number == std::floor(*number);
    }
    if (is_number(cell)) {
      ++numbers;
    } else {
      ++texts;
      values.insert(cell);
    }
  }

  [[nodiscard]] bool holds_times() const {
    return texts > numbers && is_time(*values.begin()) && is_time(*values.rbegin());
  }
  [[nodiscard]] bool holds_categories(Index rows_for_each) const {
    return texts > 0 && texts >= rows_for_each * std::ssize(values);
  }
  [[nodiscard]] bool is_far_from(double number) const {
    constexpr double ranges = 10;
    const double reach = ranges * (most - least);
    return numbers > 2 && reach > 0 && (number < least - reach || number > most + reach);
  }
};

/// How the cells of a row compare with those below them.
struct HeaderEvidence {
  Index names = 0;      ///< Texts that stand above numbers or dates.
  Index repeats = 0;    ///< Texts that occur again below, and dates above dates.
  Index novelties = 0;  ///< Texts that do not, though those below them recur,
  Index strangers = 0;  ///< and the ones among them whose column has ten rows for each value.
  std::vector<double> numbers{};  ///< From left to right.
  Index outliers = 0;             ///< Those of them that are far from all below,
  Index lone_integers = 0;        ///< and those that are whole above fractions only.

  void add(const std::string& first, const Below& below) {
    if (is_number(first)) {
      numbers.push_back(rough_number(first).value_or(0));
      outliers += below.is_far_from(numbers.back()) ? 1 : 0;
      lone_integers += parse_integer(first) && below.numbers > 1 && !below.has_whole_number ? 1 : 0;
    } else if (below.values.contains(first) || (below.holds_times() && is_time(first))) {
      ++repeats;
    } else if (below.numbers > below.texts || below.holds_times()) {
      ++names;
    } else {
      novelties += below.holds_categories(2) ? 1 : 0;
      strangers += below.holds_categories(10) ? 1 : 0;
    }
  }

  /// As years and wavelengths are.
  [[nodiscard]] bool are_in_order() const {
    const auto never = [&](auto step) {
      return std::ranges::adjacent_find(numbers, step) == numbers.end();
    };
    return never(std::greater_equal{}) || (numbers.size() > 2 && never(std::less_equal{}));
  }
};

/// Copies of the first row are left out, since a header comes again where files were joined.
HeaderEvidence weigh_first_row(TextRows rows, const ReadOptions& options) {
  std::vector<const TextRow*> others;
  for (const TextRow& row : rows.subspan(1)) {
    if (row.cells != rows[0].cells) others.push_back(&row);
  }
  const auto has_value = [&](const TextRow& row, Index column) {
    return column < row.size() && !is_missing_number(row.cells[column]) &&
           std::ranges::count(options.missing, row.cells[column]) == 0;
  };
  HeaderEvidence evidence;
  for (Index column = 0; column < rows[0].size(); ++column) {
    if (!has_value(rows[0], column)) continue;
    Below below;
    for (const TextRow* row : others) {
      if (has_value(*row, column)) below.add(row->cells[column]);
    }
    evidence.add(rows[0].cells[column], below);
  }
  return evidence;
}

/// For a first row of texts that occurs `copies` times in all.
std::optional<bool> is_repeated_header(TextRows rows, Index copies,
                                       const HeaderEvidence& evidence) {
  std::set<std::vector<std::string>> kinds;
  for (const TextRow& row : rows) kinds.insert(row.cells);
  const Index usual = std::ssize(rows) / std::ssize(kinds);
  if (10 * copies >= std::ssize(rows) || (usual > 1 && 2 * copies >= usual)) return false;
  if (evidence.strangers == rows[0].size()) return true;
  return evidence.repeats > evidence.strangers ? std::optional(false) : std::nullopt;
}

/// Whether its numbers are large and evenly spaced, as years and wavelengths are.
bool counts_in_steps(const TextRow& row) {
  constexpr Index least = 100, most = 100'000, first_year = 1900, last_year = 2100;
  std::vector<Index> numbers;
  for (const std::string& cell : row.cells) {
    if (!is_number(cell)) continue;
    numbers.push_back(parse_integer(cell).value_or(0));
    if (numbers.back() < least || numbers.back() > most) return false;
  }
  if (numbers.size() < 2) return false;
  const Index step = numbers[1] - numbers[0];
  if (numbers.size() == 2) return step == 1 && numbers[0] >= first_year && numbers[1] <= last_year;
  return step != 0 && std::ranges::adjacent_find(numbers, [&](Index a, Index b) {
                        return b - a != step;
                      }) == numbers.end();
}

/// For a first row with numbers, and no text that occurs below.
std::optional<bool> are_numbers_names(TextRows rows, const HeaderEvidence& evidence) {
  const auto if_in_order = evidence.are_in_order() ? std::optional(true) : std::nullopt;
  const Index numbers = std::ssize(evidence.numbers);
  if (evidence.names > 0) return if_in_order;
  if (evidence.outliers == numbers && numbers + evidence.novelties > 1) return if_in_order;
  if (numbers > 1 && evidence.novelties > 0 && evidence.lone_integers == numbers)
    return if_in_order;
  if (counts_in_steps(rows[0]) && rows.size() > 1 &&
      std::ranges::none_of(rows.subspan(1), counts_in_steps))
    return true;
  const bool has_new_text = evidence.strangers > 0 || (numbers > 1 && evidence.novelties > 0);
  if (has_new_text && evidence.are_in_order()) return {};
  return starts_with_column_numbers(rows);
}

/// A name that could be a position shows nothing.
bool holds_a_name(const TextRow& row, const std::vector<std::string>& names) {
  return std::ranges::any_of(names, [&](const std::string& name) {
    const Index position = parse_integer(name).value_or(0);
    if (name.empty() || (position >= 1 && position <= row.size())) return false;
    return std::ranges::count(row.cells, name_key(name), name_key) > 0;
  });
}

}  // namespace

bool starts_with_column_numbers(TextRows rows) {
  // pandas puts an empty name above its index.
  const bool has_index = rows[0].cells[0].empty();
  const auto names = std::span(rows[0].cells).subspan(has_index ? 1 : 0);
  if (!count_from_zero(names)) return false;
  const auto has_fraction = [](const TextRow& row) {
    return std::ranges::any_of(row.cells, [](const std::string& cell) {
      return cell.find_first_of(".,e") != cell.npos && is_number(cell);
    });
  };
  constexpr std::size_t too_long_for_chance = 6;
  if (names.size() >= too_long_for_chance) return true;
  const TextRows below = rows.subspan(1);
  return names.size() > 2
             ? std::ranges::any_of(below, has_fraction)
             : names.size() == 2 && !below.empty() &&
                   std::ranges::all_of(below, [](const TextRow& row) {
                     return !row.cells.back().empty() && !parse_integer(row.cells.back()) &&
                            is_number(row.cells.back());
                   });
}

std::optional<bool> starts_with_header(TextRows rows, const ReadOptions& options) {
  if (holds_a_name(rows[0], options.names)) return true;
  const HeaderEvidence evidence = weigh_first_row(rows, options);
  const auto& [names, repeats, novelties, strangers, numbers, outliers, lone_integers] = evidence;
  const Index copies = std::ranges::count(rows, rows[0].cells, &TextRow::cells);
  if (copies > 1 && names == 0 && numbers.empty())
    return is_repeated_header(rows, copies, evidence);
  if (names >= repeats + std::ssize(numbers)) return true;
  // A name may be one of its column's values, as "edible" is above "edible" and "poisonous".
  if (numbers.empty() && names + strangers > repeats) return true;
  if (numbers.empty() && strangers == repeats) return {};
  if (repeats > 0) return names == 0 ? std::optional(false) : std::nullopt;
  return are_numbers_names(rows, evidence);
}

}  // namespace mercer::io

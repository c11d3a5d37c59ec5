#include "tables/column_choice.h"

#include <fmt/core.h>

#include <algorithm>

#include "io/text.h"

namespace mercer::io {
namespace {

ColumnEncoding ignored(const TableColumn& column) {
  return {.name = column.name, .kind = ColumnEncoding::Kind::ignored};
}

bool is_named_like_identifier(std::string_view name) {
  const std::string key = name_key(name), lower = ascii_lowercase(name);
  return key == "id" || key == "index" || key == "row" || key == "rowid" || key == "#" ||
         key.starts_with("unnamed:") || lower.ends_with("_id") || lower.ends_with(" id") ||
         name.ends_with("Id");
}

std::optional<ColumnEncoding> choose_for_numbers(const ColumnScan& scan, bool standardise,
                                                 EncodedData& log) {
  const TableColumn& column = scan.column();
  if (is_named_like_identifier(column.name) && scan.holds_distinct_integers()) {
    log.notes.push_back(
        fmt::format("Left out column {}, which numbers the rows.", quote(column.name)));
    return ignored(column);
  }
  // A column of 0 and 1 is one-hot already. Scaling would blow up a rare one, and lose the zeros.
  if (const std::optional<double> share = scan.share_of_ones()) {
    if (standardise && (*share == 0 || *share == 1)) return {};
    return ColumnEncoding{.name = column.name, .fill = share};
  }
  const auto [mean, deviation] = scan.moments();
  if (!standardise) return ColumnEncoding{.name = column.name, .fill = mean};
  if (deviation == 0) return {};
  return ColumnEncoding{.name = column.name, .fill = mean, .centre = mean, .scale = deviation};
}

/// Whether most values occur only once, so that new rows would seldom share one.
bool is_identifier_or_prose(const LevelCounts& counts) {
  constexpr Index few = 16;
  return counts.kinds > few && 2 * counts.kinds > counts.filled;
}

std::optional<ColumnEncoding> choose_for_levels(const ColumnScan& scan, LevelCounts counts,
                                                bool asked_for, EncodedData& log) {
  const TableColumn& column = scan.column();
  std::vector<Level>& levels = counts.levels;
  if (counts.kinds == 1) return {};
  if (!asked_for && is_identifier_or_prose(counts)) {
    log.warnings.push_back(fmt::format(
        "Left out column {}: with {} different texts such as {}, it looks like identifiers, dates "
        "or prose. To one-hot encode it anyway, pass --categorical.",
        quote(column.name), with_commas(counts.kinds), quote(counts.example)));
    return ignored(column);
  }
  log.gaps += counts.gaps;
  if (counts.kinds > max_categories) {
    log.notes.push_back(fmt::format("Column {} has {} categories; the {} commonest get features.",
                                    quote(column.name), with_commas(counts.kinds), max_categories));
    std::ranges::stable_sort(levels, std::greater{}, &Level::count);
    levels.resize(max_categories);
  }
  warn_of_near_duplicates(scan.heading(), column, levels, log.warnings);
  ColumnEncoding encoding{.name = column.name, .kind = ColumnEncoding::Kind::category};
  for (Level& level : levels) encoding.categories.push_back(std::move(level.text));
  std::ranges::sort(encoding.categories);
  return encoding;
}

}  // namespace

std::optional<ColumnEncoding> choose_encoding(const ColumnScan& scan, const ColumnWishes& wishes,
                                              EncodedData& log) {
  const Numbers& numbers = scan.numbers();
  const bool numeric = numbers.texts == 0 && numbers.numbers > 0;
  if (wishes.categorical) {
    const bool by_value = numeric && numbers.truths == 0 && scan.is_exact();
    return choose_for_levels(scan, scan.levels(by_value), true, log);
  }
  if (numeric) {
    std::optional<ColumnEncoding> encoding = choose_for_numbers(scan, wishes.standardise, log);
    if (encoding) log.gaps += numbers.gaps;
    return encoding;
  }
  if (scan.has_stray_text()) {
    refuse_text(scan.heading(), scan.column(), numbers,
                ", or make the column categories with --categorical");
  }
  return choose_for_levels(scan, scan.levels(), false, log);
}

}  // namespace mercer::io

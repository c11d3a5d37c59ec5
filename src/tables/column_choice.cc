#include "tables/column_choice.h"

#include <fmt/core.h>

#include <algorithm>

#include "io/text.h"
#include "tables/date_choice.h"
#include "tables/variants.h"

namespace mercer::io {
namespace {

ColumnEncoding ignored(const TableColumn& column) {
  return {.name = column.name, .kind = ColumnEncoding::Kind::ignored};
}

std::optional<ColumnEncoding> choose_for_numbers(const ColumnScan& scan, const ColumnWishes& wishes,
                                                 EncodedData& log) {
  const TableColumn& column = scan.column();
  require_numbers(scan.heading(), column, scan.numbers(),
                  wishes.numeric ? "" : ", or pass --categorical or --ignore for the column");
  if (scan.numbers().numbers == 0) return {};
  // A column of 0 and 1 is one-hot already. Scaling would blow up a rare one, and lose the zeros.
  const std::optional<double> share = scan.share_of_ones();
  const auto [mean, deviation] = scan.moments();
  if (wishes.standardise && (share ? *share == 0 || *share == 1 : deviation == 0)) return {};
  log.gaps += scan.numbers().missing;
  const bool is_plain = share || !wishes.standardise;
  return ColumnEncoding{.name = column.name,
                        .fill = share.value_or(mean),
                        .centre = is_plain ? 0 : mean,
                        .scale = is_plain ? 1 : deviation,
                        .decimal_mark = scan.spelling().settled_mark(),
                        .unit = scan.spelling().unit};
}

/// pandas reads "None" as a missing value, so a frame can agree with its file only if the two are
/// one category. Returns whether they now are.
bool merge_missing_with_none(LevelCounts& counts, const Spelling& spelling) {
  const auto none = std::ranges::find(counts.levels, "None", &Level::text);
  if (none == counts.levels.end() || std::ranges::count(spelling.not_missing, "None") > 0)
    return false;
  none->count += counts.missing;
  counts.kinds -= static_cast<Index>(
      std::erase_if(counts.levels, [](const Level& level) { return level.text.empty(); }));
  return true;
}

std::optional<ColumnEncoding> choose_for_levels(const ColumnScan& scan, LevelCounts spelt,
                                                bool asked_for, EncodedData& log) {
  const TableColumn& column = scan.column();
  if (!asked_for && is_identifier_or_prose(spelt)) {
    log.warnings.push_back(fmt::format(
        "Left out column {}: with {} different texts such as {}, it looks like identifiers or "
        "prose. To one-hot encode it anyway, pass --categorical.",
        quote(column.name), with_commas(spelt.kinds), quote(spelt.example)));
    return ignored(column);
  }
  auto [counts, doubt] = merge_variants(scan, std::move(spelt), asked_for, log.notes);
  const bool has_none = merge_missing_with_none(counts, scan.spelling());
  if (counts.kinds == 1) return {};
  if (doubt) {
    log.notes.push_back(
        fmt::format("Column {} has both {}. They count as different categories, because case "
                    "matters in codes this short.",
                    quote(column.name), *doubt));
  }
  log.gaps += counts.missing;
  std::vector<Level>& levels = counts.levels;
  if (counts.kinds > max_categories) {
    log.notes.push_back(fmt::format("Column {} has {} categories; the {} commonest get features.",
                                    quote(column.name), with_commas(counts.kinds), max_categories));
    std::ranges::stable_sort(levels, std::greater{}, &Level::count);
    if (std::ssize(levels) > max_categories) levels.resize(max_categories);
  }
  ColumnEncoding encoding{.name = column.name,
                          .kind = ColumnEncoding::Kind::category,
                          .decimal_mark = scan.spelling().settled_mark()};
  for (Level& level : levels) encoding.categories.push_back(std::move(level.text));
  std::ranges::sort(encoding.categories);
  const auto none = std::ranges::find(encoding.categories, "None");
  if (has_none && none != encoding.categories.end())
    encoding.fill = static_cast<double>(none - encoding.categories.begin());
  return encoding;
}

ColumnEncoding leave_out_identifier(const TableColumn& column, EncodedData& log) {
  log.notes.push_back(fmt::format(
      "Left out column {}, which numbers the rows. If it is a quantity, pass --numeric.",
      quote(column.name)));
  return ignored(column);
}

std::optional<ColumnEncoding> choose_for_codes(const ColumnScan& scan, EncodedData& log) {
  LevelCounts levels = scan.levels();
  if (is_identifier_or_prose(levels)) return leave_out_identifier(scan.column(), log);
  log.notes.push_back(fmt::format(
      "Took the numbers in column {} for categories. If they are quantities, pass --numeric.",
      quote(scan.column().name)));
  return choose_for_levels(scan, std::move(levels), true, log);
}

}  // namespace

std::optional<ColumnEncoding> choose_encoding(const ColumnScan& scan, const ColumnWishes& wishes,
                                              const Surroundings& table, EncodedData& log) {
  if (wishes.numeric) return choose_for_numbers(scan, wishes, log);
  if (wishes.categorical || scan.column().is_nominal)
    return choose_for_levels(scan, scan.levels(), true, log);
  const bool is_numeric = scan.numbers().texts == 0 && scan.numbers().numbers > 0;
  // A tick box, as one number or nothing.
  if (is_numeric && wishes.standardise && scan.numbers().missing > 0 &&
      scan.moments().deviation == 0)
    return choose_for_levels(scan, scan.levels(), true, log);
  if (is_numeric && numbers_the_rows(scan, table)) return leave_out_identifier(scan.column(), log);
  if (is_numeric && holds_codes(scan)) return choose_for_codes(scan, log);
  if (is_numeric && !may_hold_dates(scan)) return choose_for_numbers(scan, wishes, log);

  LevelCounts levels = scan.levels();
  if (std::optional<ColumnEncoding> times = choose_for_times(scan, levels, log)) {
    if (times->scale == 0) return {};
    if (wishes.standardise) return times;
    return ColumnEncoding{.name = times->name,
                          .kind = times->kind,
                          .fill = times->fill,
                          .date_order = times->date_order};
  }
  if (const std::optional<ColumnScan> measured = find_unit(scan, levels))
    return choose_for_numbers(*measured, wishes, log);
  if (is_numeric || has_stray_text(scan, levels)) return choose_for_numbers(scan, wishes, log);
  return choose_for_levels(scan, std::move(levels), false, log);
}

}  // namespace mercer::io

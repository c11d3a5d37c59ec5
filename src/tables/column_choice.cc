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
                                                 const Surroundings& table, EncodedData& log) {
  const TableColumn& column = scan.column();
  require_numbers(scan.heading(), column, scan.numbers(),
                  wishes.numeric ? "" : ", or pass --categorical or --ignore for the column");
  if (scan.numbers().numbers == 0) return {};
  if (!wishes.numeric && numbers_the_rows(scan, table)) {
    log.notes.push_back(fmt::format(
        "Left out column {}, which numbers the rows. If it is a quantity, pass --numeric.",
        quote(column.name)));
    return ignored(column);
  }
  // A column of 0 and 1 is one-hot already. Scaling would blow up a rare one, and lose the zeros.
  const std::optional<double> share = scan.share_of_ones();
  const auto [mean, deviation] = scan.moments();
  if (wishes.standardise && (share ? *share == 0 || *share == 1 : deviation == 0)) return {};
  log.gaps += scan.numbers().gaps;
  if (share || !wishes.standardise)
    return ColumnEncoding{.name = column.name, .fill = share.value_or(mean)};
  return ColumnEncoding{.name = column.name, .fill = mean, .centre = mean, .scale = deviation};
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
  if (counts.kinds == 1) return {};
  if (doubt) {
    log.notes.push_back(
        fmt::format("Column {} has both {}. Codes so short count as different categories.",
                    quote(column.name), *doubt));
  }
  log.gaps += counts.gaps;
  std::vector<Level>& levels = counts.levels;
  if (counts.kinds > max_categories) {
    log.notes.push_back(fmt::format("Column {} has {} categories; the {} commonest get features.",
                                    quote(column.name), with_commas(counts.kinds), max_categories));
    std::ranges::stable_sort(levels, std::greater{}, &Level::count);
    if (std::ssize(levels) > max_categories) levels.resize(max_categories);
  }
  ColumnEncoding encoding{.name = column.name, .kind = ColumnEncoding::Kind::category};
  for (Level& level : levels) encoding.categories.push_back(std::move(level.text));
  std::ranges::sort(encoding.categories);
  return encoding;
}

std::optional<ColumnEncoding> choose_kind(const ColumnScan& scan, const ColumnWishes& wishes,
                                          const Surroundings& table, EncodedData& log) {
  const Numbers& numbers = scan.numbers();
  if (wishes.numeric) return choose_for_numbers(scan, wishes, table, log);
  if (wishes.categorical || scan.column().is_nominal)
    return choose_for_levels(scan, scan.levels(), true, log);
  if (numbers.texts == 0 && numbers.numbers > 0)
    return choose_for_numbers(scan, wishes, table, log);
  LevelCounts levels = scan.levels();
  Index gaps = 0;
  if (std::optional<ColumnEncoding> times = choose_for_times(scan, levels, gaps)) {
    if (times->scale == 0) return {};
    log.gaps += gaps;
    if (wishes.standardise) return times;
    return ColumnEncoding{.name = times->name,
                          .kind = times->kind,
                          .fill = times->fill,
                          .date_order = times->date_order};
  }
  if (has_stray_text(scan, levels)) return choose_for_numbers(scan, wishes, table, log);
  return choose_for_levels(scan, std::move(levels), false, log);
}

}  // namespace

std::optional<ColumnEncoding> choose_encoding(const ColumnScan& scan, const ColumnWishes& wishes,
                                              const Surroundings& table, EncodedData& log) {
  std::optional<ColumnEncoding> encoding = choose_kind(scan, wishes, table, log);
  if (encoding) encoding->decimal_mark = scan.spelling().settled_mark();
  return encoding;
}

}  // namespace mercer::io

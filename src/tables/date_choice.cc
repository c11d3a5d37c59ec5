#include "tables/date_choice.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>

#include "io/dates.h"
#include "io/numbers.h"
#include "io/text.h"
#include "tables/date_values.h"

namespace mercer::io {
namespace {

/// Whether times fall at different points of a cycle, so that its features would vary.
struct PhaseSpread {
  double period;
  std::complex<double> sum{};

  /// 1 − |mean of exp(i·phase)|² is the summed variance of the sine and the cosine. The first days
  /// of the months give 0.03 for the mean month.
  [[nodiscard]] bool is_wide(Index count) const {
    constexpr double least_variance = 0.1;
    return 1 - std::norm(sum / static_cast<double>(count)) > least_variance;
  }
};

/// A column, read in one order as dates, or else as times of day.
struct Reading {
  ColumnEncoding::Kind kind;
  DateOrder order;
  Index times = 0, missing = 0, others = 0;  ///< Cells.
  std::optional<Level> first_other{}, first_ordered{};
  bool has_short_years = false;
  double earliest = INFINITY, latest = -INFINITY;
  RunningMoments moments{};
  PhaseSpread day{1}, week{7}, month{days_in_year / 12}, year{days_in_year};

  void add(const Level& level) {
    if (is_missing_number(level.text)) {
      missing += level.count;
      return;
    }
    const std::optional<Time> time = parse_time(level.text, order);
    if (!time || time->has_date != (kind == ColumnEncoding::Kind::date)) {
      others += level.count;
      if (!first_other) first_other = level;
      return;
    }
    times += level.count;
    if (time->has_order && !first_ordered) first_ordered = level;
    has_short_years = has_short_years || time->has_short_year;
    earliest = std::min(earliest, time->days);
    latest = std::max(latest, time->days);
    const auto weight = static_cast<double>(level.count);
    moments.add({time->days, 0}, weight);
    for (PhaseSpread* cycle : {&day, &week, &month, &year})
      cycle->sum += std::polar(weight, phase(time->days, cycle->period));
  }

  [[nodiscard]] double span() const { return latest - earliest; }

  /// Those that the times go round at least once. Monthly figures fall on any day of the week, and
  /// that says nothing.
  [[nodiscard]] std::vector<Cycle> cycles() const {
    std::vector<Cycle> found;
    const auto goes_round = [&](const PhaseSpread& cycle) {
      return span() + 1 >= std::floor(cycle.period) && cycle.is_wide(times);
    };
    if (goes_round(day)) found.push_back(Cycle::day);
    if (goes_round(week) && month.is_wide(times)) found.push_back(Cycle::week);
    if (goes_round(year)) found.push_back(Cycle::year);
    return found;
  }
};

/// It gives up once more than `most_others` cells are something else.
Reading read_as(const ColumnScan& scan, ColumnEncoding::Kind kind, DateOrder order,
                Index most_others) {
  Reading reading{kind, order};
  scan.for_each_level([&](const Level& level) {
    reading.add(level);
    return reading.others <= most_others;
  });
  return reading;
}

/// That of the commonest time among the first values.
std::optional<ColumnEncoding::Kind> find_kind(const LevelCounts& counts) {
  constexpr std::size_t tried = 16;
  Index dates = 0, clocks = 0;
  for (const Level& level : std::span(counts.levels).first(std::min(tried, counts.levels.size()))) {
    if (!is_time(level.text)) continue;
    const std::optional<Time> time = parse_time(level.text, DateOrder::day_first);
    (time && !time->has_date ? clocks : dates) += level.count;
  }
  if (dates + clocks == 0) return {};
  return dates >= clocks ? ColumnEncoding::Kind::date : ColumnEncoding::Kind::time;
}

[[noreturn]] void refuse_order(const ColumnScan& scan, const Level& example) {
  scan.heading().origin.fail(
      example.first_row, scan.column().name,
      fmt::format(
          "the column's dates, such as {}, can be read in more than one order; say which with "
          "--date-order dmy, mdy or ymd",
          quote(example.text)));
}

/// The order that makes dates of the most cells.
Reading read_in_best_order(const ColumnScan& scan, ColumnEncoding::Kind kind, Index most_others) {
  const std::optional<DateOrder> given = scan.spelling().date_order;
  Reading best = read_as(scan, kind, given.value_or(DateOrder::day_first), most_others);
  if (given || (best.others == 0 && !best.first_ordered)) return best;
  bool is_tied = false;
  for (const DateOrder order : {DateOrder::month_first, DateOrder::year_first}) {
    Reading other = read_as(scan, kind, order, most_others);
    if (other.others > most_others) continue;
    if (other.times > best.times) {
      best = std::move(other);
      is_tied = false;
    } else if (other.times == best.times && order == DateOrder::year_first) {
      // 31/12/20 reads with the year first too, but real days are seldom so scattered.
      is_tied = is_tied || other.span() < best.span();
    } else if (other.times == best.times) {
      const auto [mean, deviation] = other.moments.value();
      is_tied = mean != best.moments.value().mean || deviation != best.moments.value().deviation;
      if (!is_tied) best.first_ordered.reset();  // Such as 01/01/2020, which shows no order.
    }
  }
  if (is_tied && best.first_ordered && best.others <= most_others && best.times > best.others)
    refuse_order(scan, *best.first_ordered);
  return best;
}

}  // namespace

bool may_hold_dates(const ColumnScan& scan) {
  constexpr double earliest = 1800'00'00, latest = 2100'00'00;
  const auto [mean, deviation] = scan.moments();
  return mean - deviation > earliest && mean + deviation < latest;
}

std::optional<ColumnEncoding> choose_for_times(const ColumnScan& scan, const LevelCounts& levels,
                                               EncodedData& log) {
  const std::optional<ColumnEncoding::Kind> kind = find_kind(levels);
  if (!kind) return {};
  // Mostly one order reads every cell, and the others soon fail.
  Reading reading = read_in_best_order(scan, *kind, 0);
  if (reading.others > 0) reading = read_in_best_order(scan, *kind, levels.filled);
  if (reading.times <= reading.others || (reading.others > 0 && scan.numbers().texts == 0))
    return {};
  const Origin& origin = scan.heading().origin;
  const std::string& name = scan.column().name;
  const std::optional<DateOrder> order =
      reading.first_ordered ? std::optional(reading.order) : scan.spelling().date_order;
  if (const std::optional<Level>& stray = reading.first_other) {
    origin.fail(stray->first_row, name,
                fmt::format("{} is not {}, as most of the column's values are; correct it, or name "
                            "it as a missing value with --missing, or pass --categorical or "
                            "--ignore for the column",
                            quote(stray->text), describe_time(*kind, order)));
  }
  // Years of two digits count from 1969 to 2068, so those around 1969 land a century apart.
  constexpr double longest_with_short_years = 60 * days_in_year;
  if (reading.has_short_years && reading.span() > longest_with_short_years) {
    origin.fail(fmt::format(
        "column {} has years of two digits, which would run from {} to {}; write them with four, "
        "or leave the column out with --ignore",
        quote(name), format_date(reading.earliest), format_date(reading.latest)));
  }
  if (reading.has_short_years) {
    log.notes.push_back(
        fmt::format("Column {} has years of two digits, taken to run from {} to {}.", quote(name),
                    format_date(reading.earliest), format_date(reading.latest)));
  }
  if (reading.span() > 0) log.gaps += reading.missing;
  const auto [mean, deviation] = reading.moments.value();
  return ColumnEncoding{.name = name,
                        .kind = *kind,
                        .fill = mean,
                        .centre = mean,
                        .scale = reading.span() > 0 ? deviation : 0,
                        .cycles = reading.cycles(),
                        .date_order = order};
}

}  // namespace mercer::io

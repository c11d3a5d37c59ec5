// A frontier as a page, and as JSON.
#include <fmt/core.h>
#include <mercer/frontier.h>

#include <algorithm>
#include <functional>
#include <limits>

#include "frontier/advice.h"
#include "io/text.h"
#include "model/model_file_json.h"
#include "tune/scores_page.h"

namespace mercer {
namespace sweeping {
namespace {

using Point = Frontier::Point;
constexpr double unknown = std::numeric_limits<double>::quiet_NaN();

/// The points of one kind of limit.
struct Side {
  const Frontier& frontier;
  std::optional<Index> Point::*limit;

  [[nodiscard]] bool is_of_ranks() const { return limit == &Point::rank; }
  [[nodiscard]] const char* noun() const { return is_of_ranks() ? "rank" : "budget"; }
  [[nodiscard]] const Point* recommended() const {
    const std::optional<Index> place = is_of_ranks() ? frontier.least_rank : frontier.least_budget;
    return place ? &frontier.points[*place] : nullptr;
  }
  [[nodiscard]] std::string label(Index amount) const {
    return is_of_ranks() ? io::with_commas(amount) : share_text(amount, frontier.rows);
  }
  [[nodiscard]] double place(const Point& point) const {
    const auto rows = static_cast<double>(frontier.rows);
    return static_cast<double>((point.*limit).value_or(0)) *
           (is_of_ranks() ? 1 : 100 / rows / rows);
  }
};

double megabytes(const Point& point) {
  return point.memory_bytes ? static_cast<double>(*point.memory_bytes) / 0x1p20 : unknown;
}

double shown_error(const Frontier& frontier, double error) {
  return counts_mistakes(frontier) ? 100 * error : error;
}

Chart::Axis error_axis(const Frontier& frontier) {
  const bool has_zero = std::ranges::count(frontier.points, 0.0, &Point::error) > 0;
  return {fmt::format("held-out {}{}", frontier.error_name, counts_mistakes(frontier) ? ", %" : ""),
          !has_zero};
}

using Measure = std::function<double(const Point&)>;

/// A line for each method that has the measure, with bars of ± `spread` if there is one.
std::vector<Chart::Series> lines_of(const Side& side, const Measure& y, const Measure& spread) {
  std::vector<Chart::Series> lines;
  for (const Point& point : side.frontier.points) {
    if (!(point.*side.limit) || std::isnan(y(point))) continue;
    if (lines.empty() || lines.back().name != name(point.method)) {
      lines.push_back({std::string(name(point.method))});
    }
    lines.back().x.push_back(side.place(point));
    lines.back().y.push_back(y(point));
    if (!spread) continue;
    lines.back().low.push_back(y(point) - spread(point));
    lines.back().high.push_back(y(point) + spread(point));
  }
  return lines;
}

void add_level(Chart& chart, std::string name, double level) {
  if (chart.series.empty() || std::isnan(level)) return;
  double low = chart.series[0].x[0], high = low;
  for (const Chart::Series& series : chart.series) {
    low = std::min(low, std::ranges::min(series.x));
    high = std::max(high, std::ranges::max(series.x));
  }
  chart.series.push_back({.name = std::move(name),
                          .x = {low, high},
                          .y = {level, level},
                          .style = Chart::Series::Style::reference});
}

Chart chart_of(const Side& side, const char* what, Chart::Axis axis, const Measure& y,
               const Measure& spread = {}) {
  Chart chart{fmt::format("{} against {}", what, side.noun()),
              {side.is_of_ranks() ? "rank" : "budget, % of the kernel matrix", true},
              std::move(axis),
              lines_of(side, y, spread)};
  if (const Point* point = side.recommended(); point != nullptr && !std::isnan(y(*point))) {
    chart.series.push_back({.name = "recommended",
                            .x = {side.place(*point)},
                            .y = {y(*point)},
                            .style = Chart::Series::Style::chosen});
  }
  return chart;
}

std::vector<Chart> charts_of(const Side& side) {
  const Frontier& frontier = side.frontier;
  const auto error = [&](const Point& point) { return shown_error(frontier, point.error); };
  const auto spread = [&](const Point& point) {
    return shown_error(frontier, point.standard_error);
  };
  const auto gap = [](const Point& point) { return point.gap.value_or(unknown); };
  const auto seconds = [](const Point& point) { return point.report.seconds; };
  Chart errors = chart_of(side, "Error", error_axis(frontier), error, spread);
  if (errors.series.empty()) return {};
  Chart gaps = chart_of(side, "Gap", {"gap", true}, gap);
  Chart times = chart_of(side, "Time", {"seconds to fit", true}, seconds);
  Chart memory = chart_of(side, "Memory", {"peak MiB, not counting the data", false}, megabytes);
  if (const Point* exact = solved_point(frontier)) {
    add_level(errors, "exact", error(*exact));
    add_level(times, "exact", seconds(*exact));
    add_level(memory, "exact", megabytes(*exact));
  }
  const double best = frontier.points[frontier.best.value_or(0)].error;
  add_level(errors, "matches the best", shown_error(frontier, best + frontier.slack));
  errors.note = fmt::format(
      "Bars are ± 1 standard error, on {}. A point matches the best if it is on or below the line "
      "of that name.",
      io::count_of(std::ssize(frontier.held_out_rows), "held-out row"));
  gaps.note =
      "The gap is the most that a model's training objective can be above the best possible. "
      "Cells and random features have none.";
  std::vector<Chart> charts{errors, gaps, times, memory};
  std::erase_if(charts, [](const Chart& chart) { return chart.series.empty(); });
  return charts;
}

/// A row for each limit, with the method that did best at it.
Page::Table best_at_each(const Side& side) {
  std::vector<const Point*> points;
  for (const Point& point : side.frontier.points) {
    if (point.*side.limit) points.push_back(&point);
  }
  std::ranges::stable_sort(
      points, {}, [&](const Point* point) { return std::pair(point->*side.limit, point->error); });
  const auto repeats = std::ranges::unique(points, {}, side.limit);
  points.erase(repeats.begin(), repeats.end());
  const Point* exact = solved_point(side.frontier);
  if (exact != nullptr) points.push_back(exact);

  Page::Table table{{side.noun(), "best method", "error", "seconds", "MiB", "gap"}};
  for (const Point* point : points) {
    table.rows.push_back({point == exact ? "none" : side.label((point->*side.limit).value_or(0)),
                          std::string(name(point->method)), error_text(side.frontier, point->error),
                          fmt::format("{:.3f}", point->report.seconds),
                          point->memory_bytes ? fmt::format("{:.1f}", megabytes(*point)) : "-",
                          point->gap ? fmt::format("{:.3g}", *point->gap) : "-"});
  }
  return table;
}

Page::Table every_fit(const Side& side) {
  Page::Table table{{"method", side.noun(), "error", "standard error", "gap", "seconds", "MiB",
                     "evaluations", "model size", "ran as", "stop reason"},
                    {},
                    true};
  for (const Point& point : side.frontier.points) {
    const std::optional<Index> amount = point.*side.limit;
    if (!amount && point.method != Method::exact) continue;
    table.rows.push_back(
        {std::string(name(point.method)), amount ? side.label(*amount) : "none",
         error_text(side.frontier, point.error), error_text(side.frontier, point.standard_error),
         point.gap ? fmt::format("{:.3g}", *point.gap) : "unknown",
         fmt::format("{:.3f}", point.report.seconds),
         point.memory_bytes ? fmt::format("{:.1f}", megabytes(point)) : "unknown",
         io::with_commas(point.report.kernel_evaluations), io::with_commas(point.size),
         std::string(name(point.report.method)), std::string(name(point.report.stop_reason))});
  }
  return table;
}

Page::Table best_scores(const Frontier& frontier) {
  const std::string lowest =
      frontier.best ? error_text(frontier, frontier.points[*frontier.best].error) : "unknown";
  Page::Table table;
  table.rows.push_back(
      {"lowest " + frontier.error_name,
       tuning::beside_constant(lowest, error_text(frontier, frontier.constant_error))});
  tuning::add_class_scores(frontier.class_scores, table);
  return table;
}

Page::Section account_of(const Frontier& frontier) {
  Page::Section section{.heading = "How it was measured", .paragraphs = frontier.warnings};
  if (frontier.best) {
    section.paragraphs.push_back(fmt::format(
        "Each {} is measured on held-out rows, which no fit saw. The lowest is {}, and any up to "
        "{} is said to match it. The lowest of many fits is partly luck, so expect a little more "
        "on new data.",
        frontier.error_name, error_text(frontier, frontier.points[*frontier.best].error),
        error_text(frontier, frontier.points[*frontier.best].error + frontier.slack)));
  }
  section.paragraphs.insert(section.paragraphs.end(), frontier.notes.begin(), frontier.notes.end());
  section.tables = {
      {.rows = {
           {"held out", fmt::format("{} of {}", io::with_commas(std::ssize(frontier.held_out_rows)),
                                    io::count_of(frontier.rows, "row"))},
           {"lower bound",
            frontier.lower_bound ? fmt::format("{:.6g}", *frontier.lower_bound) : "unknown"},
           {"fits", fmt::format("{} in {} s", frontier.points.size(),
                                rounded_text(frontier.seconds, 3))}}}};
  return section;
}

template <class T>
io::Json number_or_null(const std::optional<T>& value) {
  return value ? io::Json(*value) : io::Json();
}

io::Json point_json(const Point& point) {
  return {{"method", name(point.method)},
          {"budget", number_or_null(point.budget)},
          {"rank", number_or_null(point.rank)},
          {"error", point.error},
          {"standard_error", point.standard_error},
          {"gap", number_or_null(point.gap)},
          {"seconds", point.report.seconds},
          {"memory_bytes", number_or_null(point.memory_bytes)},
          {"kernel_evaluations", point.report.kernel_evaluations},
          {"size", point.size},
          {"method_used", name(point.report.method)},
          {"stop_reason", name(point.report.stop_reason)}};
}

}  // namespace
}  // namespace sweeping

Page to_page(const Frontier& frontier) {
  using namespace sweeping;
  Page page{"Error against budget and rank",
            {{.paragraphs = frontier.advice, .tables = {best_scores(frontier)}}}};
  for (const Side& side : {Side{frontier, &Point::budget}, Side{frontier, &Point::rank}}) {
    std::vector<Chart> charts = charts_of(side);
    if (charts.empty()) continue;
    page.sections.push_back(
        {.heading = fmt::format("By {}", side.noun()),
         .paragraphs =
             {side.is_of_ranks()
                  ? "The rank limits the model's size: how many support vectors, landmarks or "
                    "random features it has."
                  : "The budget limits how many kernel values a fit may compute. It is shown as a "
                    "share of the kernel matrix, which has one for every pair of rows."},
         .charts = std::move(charts),
         .tables = {best_at_each(side), every_fit(side)}});
  }
  page.sections.push_back(account_of(frontier));
  return page;
}

std::string to_json(const Frontier& frontier) {
  io::Json points = io::Json::array();
  for (const Frontier::Point& point : frontier.points) {
    points.push_back(sweeping::point_json(point));
  }
  const auto point_at = [&](std::optional<Index> place) {
    return place ? points[*place] : io::Json();
  };
  io::Json json{{"points", points},
                {"best", point_at(frontier.best)},
                {"least_budget", point_at(frontier.least_budget)},
                {"least_rank", point_at(frontier.least_rank)},
                {"slack", io::write_real(frontier.slack)},
                {"advice", frontier.advice},
                {"error_name", frontier.error_name},
                {"constant_error", frontier.constant_error},
                {"lower_bound", sweeping::number_or_null(frontier.lower_bound)},
                {"rows", frontier.rows},
                {"held_out_rows", frontier.held_out_rows},
                {"seconds", frontier.seconds},
                {"notes", frontier.notes},
                {"warnings", frontier.warnings}};
  tuning::add_class_scores(frontier.class_scores, json);
  return json.dump();
}

}  // namespace mercer

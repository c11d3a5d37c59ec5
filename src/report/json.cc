// Pages as JSON, and back. Text is made printable on the way, which also makes it valid UTF-8.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>
#include <stdexcept>

#include "io/json.h"
#include "io/text.h"
#include "report/chart_json.h"

namespace mercer {
namespace {

using io::Json;

constexpr auto series_styles = std::to_array<std::string_view>(
    {"line", "points", "reference", "chosen", "squares", "discs", "crosses", "dots"});

Json write_texts(const std::vector<std::string>& texts) {
  return io::write_list(texts, io::printable);
}
std::vector<std::string> read_texts(const Json& json) { return io::read_list(json, io::read_text); }

Json write_axis(const Chart::Axis& axis) {
  return {{"label", io::printable(axis.label)}, {"is_logarithmic", axis.is_logarithmic}};
}

Chart::Axis read_axis(const Json& json) {
  return {io::read_text(json.at("label")), json.at("is_logarithmic").get<bool>()};
}

Json write_shading(const Chart::Shading& shading) {
  return {{"label", io::printable(shading.label)},
          {"low", io::write_real(shading.low)},
          {"high", io::write_real(shading.high)}};
}

Chart::Shading read_shading(const Json& json) {
  return {io::read_text(json.at("label")), io::read_real(json.at("low")),
          io::read_real(json.at("high"))};
}

void check_lengths(const Chart::Series& series) {
  const std::size_t count = series.x.size();
  const bool has_interval = !series.low.empty() || !series.high.empty();
  if (series.y.size() == count && (series.shades.empty() || series.shades.size() == count) &&
      (!has_interval || (series.low.size() == count && series.high.size() == count))) {
    return;
  }
  throw std::invalid_argument(fmt::format(
      "the series {} has {} values of x, but {} of y, {} of low, {} of high and {} of shades",
      io::quote(series.name), count, series.y.size(), series.low.size(), series.high.size(),
      series.shades.size()));
}

Json write_chart(const Chart& chart, const pages::Looks& looks) {
  const auto write_series = [&](const Chart::Series& series) -> Json {
    check_lengths(series);
    return {{"name", io::printable(series.name)},
            {"style", series_styles.at(static_cast<std::size_t>(series.style))},
            {"look", looks.at(series.name)},
            {"x", io::write_list(series.x, io::write_real)},
            {"y", io::write_list(series.y, io::write_real)},
            {"low", io::write_list(series.low, io::write_real)},
            {"high", io::write_list(series.high, io::write_real)},
            {"shades", io::write_list(series.shades, io::write_real)}};
  };
  return {{"title", io::printable(chart.title)},
          {"x", write_axis(chart.x)},
          {"y", write_axis(chart.y)},
          {"series", io::write_list(chart.series, write_series)},
          {"note", io::printable(chart.note)},
          {"shading", chart.shading ? write_shading(*chart.shading) : Json()}};
}

Chart::Series read_series(const Json& json) {
  const auto* const style = std::ranges::find(series_styles, io::read_text(json.at("style")));
  if (style == series_styles.end()) throw std::invalid_argument("a series has an unknown style");
  const auto numbers = [&](const char* key) { return io::read_list(json.at(key), io::read_real); };
  return {.name = io::read_text(json.at("name")),
          .x = numbers("x"),
          .y = numbers("y"),
          .low = numbers("low"),
          .high = numbers("high"),
          .style = static_cast<Chart::Series::Style>(style - series_styles.begin()),
          .shades = json.contains("shades") ? numbers("shades") : std::vector<double>()};
}

/// The page in a stored pickle may have no notes, shades or shading.
Chart read_chart(const Json& json) {
  const Json shading = json.value("shading", Json());
  return {io::read_text(json.at("title")),
          read_axis(json.at("x")),
          read_axis(json.at("y")),
          io::read_list(json.at("series"), read_series),
          json.value("note", ""),
          shading.is_null() ? std::nullopt : std::optional(read_shading(shading))};
}

Json write_table(const Page::Table& table) {
  return {{"columns", write_texts(table.columns)},
          {"rows", io::write_list(table.rows, write_texts)},
          {"is_detail", table.is_detail}};
}

Page::Table read_table(const Json& json) {
  return {read_texts(json.at("columns")), io::read_list(json.at("rows"), read_texts),
          json.at("is_detail").get<bool>()};
}

Page::Section read_section(const Json& json) {
  return {io::read_text(json.at("heading")), read_texts(json.at("paragraphs")),
          io::read_list(json.at("charts"), read_chart),
          io::read_list(json.at("tables"), read_table)};
}

}  // namespace

pages::Looks pages::choose_looks(const Page& page) {
  constexpr int colours = 10;  // As in page.css. Later looks pair them with other markers.
  std::vector<const Chart::Series*> order;
  std::map<std::string, std::set<std::string>> neighbours;
  for (const Page::Section& section : page.sections) {
    for (const Chart& chart : section.charts) {
      for (const Chart::Series& series : chart.series) {
        order.push_back(&series);
        for (const Chart::Series& other : chart.series) neighbours[series.name].insert(other.name);
      }
    }
  }
  // The first colours are the easiest to tell apart, so measurements get them.
  std::ranges::stable_sort(order, {}, [](const Chart::Series* series) {
    return series->style > Chart::Series::Style::points;
  });
  Looks looks;
  for (const Chart::Series* series : order) {
    if (looks.contains(series->name)) continue;
    std::set<int> taken;
    for (const std::string& name : neighbours[series->name]) {
      if (const auto found = looks.find(name); found != looks.end()) taken.insert(found->second);
    }
    const auto first = static_cast<int>(looks.size());
    const auto nth_choice = [&](int n) { return n < colours ? (first + n) % colours : n; };
    int n = 0;
    while (taken.contains(nth_choice(n))) ++n;
    looks[series->name] = nth_choice(n);
  }
  return looks;
}

std::string pages::chart_json(const Chart& chart, const Looks& looks) {
  return write_chart(chart, looks).dump();
}

std::string to_json(const Page& page) {
  const pages::Looks looks = pages::choose_looks(page);
  const auto write_section = [&](const Page::Section& section) -> Json {
    const auto with_looks = [&](const Chart& chart) { return write_chart(chart, looks); };
    return {{"heading", io::printable(section.heading)},
            {"paragraphs", write_texts(section.paragraphs)},
            {"charts", io::write_list(section.charts, with_looks)},
            {"tables", io::write_list(section.tables, write_table)}};
  };
  const Json json{{"title", io::printable(page.title)},
                  {"sections", io::write_list(page.sections, write_section)}};
  return json.dump();
}

Page page_from_json(std::string_view json) {
  try {
    const Json page = Json::parse(json);
    return {io::read_text(page.at("title")), io::read_list(page.at("sections"), read_section)};
  } catch (const Json::exception& error) {
    throw std::invalid_argument(fmt::format("this is not a page: {}", io::printable(error.what())));
  }
}

}  // namespace mercer

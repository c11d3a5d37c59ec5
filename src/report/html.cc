// Pages as HTML. All that a reader needs is in the markup; page.js then draws the plots.
#include <fmt/core.h>
#include <mercer/page.h>
#include <mercer/version.h>

#include <algorithm>
#include <cmath>

#include <mercer/files.h>
#include "io/text.h"
#include "report/assets.h"
#include "report/chart_json.h"

namespace mercer {
namespace {

/// For an element's text, or an attribute's in either kind of quotes.
std::string escaped(std::string_view text) {
  std::string html;
  for (const char c : io::printable(text)) {
    if (std::string_view("&<>\"'").find(c) == std::string_view::npos) {
      html += c;
    } else {
      html += fmt::format("&#{};", static_cast<int>(c));
    }
  }
  return html;
}

std::string element(std::string_view tag, std::string_view text) {
  return text.empty() ? "" : fmt::format("<{0}>{1}</{0}>\n", tag, escaped(text));
}

bool starts_as_number(std::string_view cell) {
  const std::size_t start = cell.find_first_not_of("+-−±<>≤≥ ");
  return start != cell.npos && io::is_digit(cell[start]);
}

/// For each column, its cells' class: numbers go to the right, and only sentences may wrap.
std::vector<std::string_view> column_classes(const Page::Table& table) {
  struct Tally {
    Index numbers = 0;
    Index words = 0;
    std::size_t longest = 0;
  };
  std::vector<Tally> tallies(table.columns.size());
  for (const auto& row : table.rows) {
    tallies.resize(std::max(tallies.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (row[i].empty() || row[i] == "unknown" || row[i] == "-") continue;
      ++(starts_as_number(row[i]) ? tallies[i].numbers : tallies[i].words);
      tallies[i].longest = std::max(tallies[i].longest, row[i].size());
    }
  }
  std::vector<std::string_view> classes;
  for (const auto& [numbers, words, longest] : tallies) {
    const bool is_plain = table.columns.empty() || (longest <= 32 && numbers <= words);
    classes.emplace_back(is_plain ? "" : longest > 32 ? " class=prose" : " class=number");
  }
  return classes;
}

std::string table_html(const Page::Table& table) {
  const bool has_heading = !table.columns.empty();
  const std::vector<std::string_view> classes = column_classes(table);
  // With a tab stop, it can be scrolled from the keyboard.
  std::string html = has_heading ? "<div class=wide tabindex=0><table>\n<thead><tr>"
                                 : "<div><table class=facts>\n";
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    html += fmt::format("<th scope=col{}>{}", classes[i], escaped(table.columns[i]));
  }
  html += "<tbody>\n";
  for (const auto& row : table.rows) {
    html += "<tr>";
    for (std::size_t i = 0; i < row.size(); ++i) {
      html += fmt::format("<{}{}>{}", i == 0 && !has_heading ? "th scope=row" : "td", classes[i],
                          escaped(row[i]));
    }
    html += '\n';
  }
  return html + "</table></div>\n";
}

std::string figure_text(double value) {
  if (std::isnan(value)) return "unknown";
  const bool is_count = value == std::floor(value) && std::abs(value) < 1e15;
  return is_count ? io::with_commas(static_cast<Index>(value)) : fmt::format("{:.6g}", value);
}

Page::Table numbers_of(const Chart& chart) {
  Page::Table table{.columns = {"series", chart.x.label, chart.y.label}};
  const bool has_intervals = std::ranges::any_of(
      chart.series, [](const Chart::Series& series) { return !series.low.empty(); });
  if (chart.shading) table.columns.push_back(chart.shading->label);
  if (has_intervals) table.columns.insert(table.columns.end(), {"low", "high"});
  for (const Chart::Series& series : chart.series) {
    for (std::size_t k = 0; k < series.x.size(); ++k) {
      auto& row = table.rows.emplace_back();
      row = {series.name, figure_text(series.x[k]), figure_text(series.y[k])};
      if (chart.shading) row.push_back(series.shades.empty() ? "" : figure_text(series.shades[k]));
      if (series.low.empty()) continue;
      row.push_back(figure_text(series.low[k]));
      row.push_back(figure_text(series.high[k]));
    }
  }
  return table;
}

/// A reader should know of points that are measured and not drawn.
std::string omission_note(const Chart& chart) {
  Index count = 0;
  for (const Chart::Series& series : chart.series) {
    for (std::size_t k = 0; k < series.x.size(); ++k) {
      count += (chart.x.is_logarithmic && series.x[k] <= 0 && !std::isnan(series.y[k])) ||
               (chart.y.is_logarithmic && series.y[k] <= 0);
    }
  }
  if (count == 0) return {};
  return fmt::format("The logarithmic scale leaves out {} at or below 0.",
                     io::count_of(count, "point"));
}

std::string aside(std::string_view text) {
  return text.empty() ? "" : fmt::format("<p class=aside>{}</p>\n", escaped(text));
}

std::string chart_html(const Chart& chart, const pages::Looks& looks) {
  // This checks the lengths, on which the rest relies.
  const std::string json = pages::chart_json(chart, looks);
  return fmt::format(
      "<figure data-chart=\"{}\">\n{}{}<details open><summary>The numbers</summary>\n{}</details>\n"
      "</figure>\n",
      escaped(json), element("figcaption", chart.title),
      aside(chart.note) + aside(omission_note(chart)), table_html(numbers_of(chart)));
}

std::string section_html(const Page::Section& section, const pages::Looks& looks) {
  std::string html = "<section>\n" + element("h2", section.heading);
  for (const std::string& paragraph : section.paragraphs) html += element("p", paragraph);
  if (!section.charts.empty()) {
    html += "<div class=charts>\n";
    for (const Chart& chart : section.charts) html += chart_html(chart, looks);
    html += "</div>\n";
  }
  for (const Page::Table& table : section.tables) {
    if (table.rows.empty()) continue;
    html += table.is_detail
                ? fmt::format("<details><summary>In detail: {}</summary>\n{}</details>\n",
                              io::count_of(std::ssize(table.rows), "row"), table_html(table))
                : table_html(table);
  }
  return html + "</section>\n";
}

}  // namespace

std::string to_html(const Page& page) {
  namespace assets = pages::assets;
  const pages::Looks looks = pages::choose_looks(page);
  std::string body = element("h1", page.title);
  for (const Page::Section& section : page.sections) body += section_html(section, looks);
  const bool has_charts = std::ranges::any_of(
      page.sections, [](const Page::Section& section) { return !section.charts.empty(); });
  const std::string scripts = has_charts ? fmt::format("<script>{}</script>\n<script>{}</script>\n",
                                                       assets::library, assets::script)
                                         : "";
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{}</title>
<style>{}</style>
</head>
<body>
<main>
{}</main>
<footer class=aside>Made by Mercer {}</footer>
{}</body>
</html>
)",
                     assets::policy, escaped(page.title), assets::style, body, version(), scripts);
}

void save_html(const Page& page, const std::filesystem::path& path) {
  io::write_atomically(path, to_html(page));
}

}  // namespace mercer

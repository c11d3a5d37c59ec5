// A KernelDiagnosis as people read it.
#include <fmt/core.h>
#include <mercer/diagnostics.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "io/text.h"

namespace mercer {
namespace diagnostics {
namespace {

using Style = Chart::Series::Style;

std::string describe_sample(const KernelDiagnosis& diagnosis) {
  if (!diagnosis.is_sampled()) return "all " + io::count_of(diagnosis.rows, "row");
  return fmt::format("a random sample of {} of the {} rows",
                     io::with_commas(std::ssize(diagnosis.sample)),
                     io::with_commas(diagnosis.rows));
}

/// `reference` heads the column of what the values were held against, if there is one.
void add_check(Page::Section& section, const char* name, const KernelDiagnosis::Check& check,
               std::string_view noun, std::string_view nouns, std::string_view reference) {
  section.tables.front().rows.push_back(
      {name,
       check.failures == 0 ? "passed" : "FAILED at " + io::count_of(check.failures, noun, nouns)});
  if (check.failures == 0) return;
  Page::Table table{.columns = {"fails", "row i", "row j", "k(i, j)"}};
  if (!reference.empty()) table.columns.emplace_back(reference);
  for (const auto& offence : check.offences) {
    table.rows.push_back({name, std::to_string(offence.row), std::to_string(offence.column),
                          fmt::format("{:.7g}", offence.value)});
    if (!reference.empty()) table.rows.back().push_back(fmt::format("{:.7g}", offence.reference));
  }
  section.tables.push_back(std::move(table));
}

void add_witness(Page::Section& section, const std::optional<KernelDiagnosis::Witness>& witness) {
  constexpr std::size_t most_for_a_terminal = 20;
  section.tables.front().rows.push_back(
      {"semi-definiteness",
       witness ? fmt::format("FAILED: a vector a on {} has aᵀKa = {:.4g}",
                             io::count_of(std::ssize(witness->rows), "row"), witness->value)
               : "passed"});
  if (!witness) return;
  Page::Table table{.columns = {"row", "a"},
                    .is_detail = witness->rows.size() > most_for_a_terminal};
  for (std::size_t k = 0; k < witness->rows.size(); ++k) {
    table.rows.push_back(
        {std::to_string(witness->rows[k]), fmt::format("{:.10g}", witness->vector[k])});
  }
  section.tables.push_back(std::move(table));
}

Page::Section checks_section(const KernelDiagnosis& diagnosis) {
  Page::Section section{.heading = "Is it a kernel?", .tables = {Page::Table{}}};
  const std::string verdict =
      diagnosis.passed()
          ? fmt::format("It passed the checks on {}. Other rows could still fail them.",
                        describe_sample(diagnosis))
          : fmt::format("No: it failed on {}. Rows are counted from 0.",
                        describe_sample(diagnosis));
  section.paragraphs = {fmt::format("{} The checks allow each entry a relative error of {:.1g}.",
                                    verdict, diagnosis.tolerance)};
  if (diagnosis.finite.failures > 0) {
    section.paragraphs.emplace_back(
        "The later checks leave out enough rows to avoid the entries that are not finite.");
  }
  add_check(section, "finite values", diagnosis.finite, "entry", "entries", "");
  add_check(section, "symmetry", diagnosis.symmetry, "pair", "pairs", "k(j, i)");
  add_check(section, "Cauchy-Schwarz", diagnosis.cauchy_schwarz, "pair", "pairs",
            "√(k(i, i) k(j, j))");
  if (diagnosis.declared_diagonal) {
    add_check(section, "declared diagonal", *diagnosis.declared_diagonal, "row", "rows",
              "declared");
  }
  add_witness(section, diagnosis.witness);
  return section;
}

Chart spectrum_chart(const KernelDiagnosis& diagnosis) {
  const std::vector<double>& values = diagnosis.eigenvalues;
  const auto n = static_cast<double>(values.size());
  const double lost = 1e-14 * std::max(values.front(), -values.back());
  Chart chart{.title = "Eigenvalues",
              .x = {"position, from the largest", true},
              .y = {"eigenvalue / rows", true}};
  for (const double sign : {1.0, -1.0}) {
    Chart::Series series{.name = sign > 0 ? "positive" : "negative, by size"};
    for (std::size_t k = 0; k < values.size(); ++k) {
      const double value = sign > 0 ? values[k] : -values[values.size() - 1 - k];
      if (value <= lost) break;
      series.x.push_back(static_cast<double>(k + 1));
      series.y.push_back(value / n);
    }
    if (!series.x.empty() && (sign > 0 || diagnosis.witness)) {
      chart.series.push_back(std::move(series));
    }
  }
  if (diagnosis.dimension && diagnosis.dimension->lambda > 0) {
    const double level = diagnosis.dimension->lambda / 2;
    chart.series.push_back(
        {.name = "lambda / 2", .x = {1, n}, .y = {level, level}, .style = Style::reference});
  }
  return chart;
}

/// Against the one feature if there is just one, and otherwise each against the one before.
std::vector<Chart> eigenfunction_charts(const KernelDiagnosis& diagnosis, Index count) {
  constexpr Index most_points = 400, most_functions = 6;
  const Index size = std::ssize(diagnosis.sample);
  std::vector<Index> shown(std::min(size, most_points));
  for (Index k = 0; k < std::ssize(shown); ++k) shown[k] = k * size / std::ssize(shown);
  const auto along = [&](auto value_of) {
    std::vector<double> values(shown.size());
    std::ranges::transform(shown, values.begin(), value_of);
    return values;
  };
  const auto function = [&](Index j) {
    return along([&](Index i) { return diagnosis.eigenfunction_values[i * count + j]; });
  };
  const auto title = [](Index j) { return fmt::format("eigenfunction {}", j + 1); };

  std::vector<Chart> charts;
  const bool has_feature = !diagnosis.positions.empty();
  if (has_feature || count == 1) {
    const auto position = [&](Index i) {
      return has_feature ? diagnosis.positions[i] : static_cast<double>(diagnosis.sample[i]);
    };
    std::ranges::sort(shown, {}, position);
    charts.push_back(
        {.title = "Eigenfunctions", .x = {has_feature ? "the feature" : "row"}, .y = {"value"}});
    for (Index j = 0; j < std::min(count, most_functions); ++j) {
      charts.back().series.push_back({.name = title(j),
                                      .x = along(position),
                                      .y = function(j),
                                      .style = has_feature ? Style::line : Style::points});
    }
    return charts;
  }
  for (Index j = 1; j < std::min(count, most_functions); ++j) {
    charts.push_back(
        {.title = fmt::format("The rows in eigenfunctions {} and {}", j, j + 1),
         .x = {title(j - 1)},
         .y = {title(j)},
         .series = {
             {.name = "rows", .x = function(j - 1), .y = function(j), .style = Style::points}}});
  }
  return charts;
}

Page::Section spectrum_section(const KernelDiagnosis& diagnosis) {
  const std::vector<double>& values = diagnosis.eigenvalues;
  std::string leading;
  for (const double value : std::span(values).first(std::min<std::size_t>(5, values.size()))) {
    leading += fmt::format("{}{:.4g}", leading.empty() ? "" : ", ", value);
  }
  Page::Section section{
      .heading = "Spectrum",
      .paragraphs = {fmt::format("These are the eigenvalues of the kernel matrix of {}. The faster "
                                 "they fall, the better a model of low rank can do.",
                                 describe_sample(diagnosis))},
      .charts = {spectrum_chart(diagnosis)},
      .tables = {{.rows = {{"largest eigenvalues", leading},
                           {"least eigenvalue", fmt::format("{:.4g}", values.back())}}}}};
  if (diagnosis.eigenfunctions) {
    std::ranges::move(eigenfunction_charts(diagnosis, diagnosis.eigenfunctions->outputs()),
                      std::back_inserter(section.charts));
  }
  return section;
}

std::vector<std::string> dimension_cells(const KernelDiagnosis::Dimension& dimension,
                                         bool is_sampled) {
  const std::string range = fmt::format("{:.1f} to {:.1f}", dimension.low, dimension.high);
  const char* about = is_sampled ? "about " : "";
  std::string effective = "unknown: perhaps " + range;
  if (dimension.effective) {
    effective = fmt::format("{}{:.1f}{}", about, *dimension.effective,
                            is_sampled ? " (" + range + ")" : "");
  }
  return {fmt::format("{:.4g}", dimension.lambda), effective,
          dimension.rank ? about + io::with_commas(*dimension.rank) : "unknown"};
}

Page::Section dimension_section(const KernelDiagnosis& diagnosis,
                                const KernelDiagnosis::Dimension& dimension) {
  const std::vector<std::string> names{"lambda", "effective dimension", "rank needed"};
  const std::vector<std::string> cells = dimension_cells(dimension, diagnosis.is_sampled());
  Page::Section section{
      .heading = "Effective dimension and rank",
      .paragraphs = {fmt::format(
          "These are for all {}{}. The effective dimension is ridge regression's degrees of "
          "freedom. The rank counts the eigenvalues above lambda × rows / 2: it is a guide, not a "
          "bound, to the rank that ridge regression needs.",
          io::count_of(diagnosis.rows, "row"),
          diagnosis.is_sampled() ? ", as estimated from the sample" : "")},
      .tables = {Page::Table{}}};
  for (std::size_t k = 0; k < names.size(); ++k) {
    section.tables.front().rows.push_back({names[k], cells[k]});
  }
  if (diagnosis.dimension_path.empty()) return section;

  Page::Table table{.columns = names, .is_detail = true};
  Chart::Series effective{.name = "effective dimension"}, rank{.name = "rank needed"};
  constexpr double unknown = std::numeric_limits<double>::quiet_NaN();
  for (const KernelDiagnosis::Dimension& point : diagnosis.dimension_path) {
    table.rows.push_back(dimension_cells(point, diagnosis.is_sampled()));
    effective.x.push_back(point.lambda);
    effective.y.push_back(point.effective.value_or(unknown));
    effective.low.push_back(point.low);
    effective.high.push_back(point.high);
    rank.y.push_back(point.rank ? static_cast<double>(*point.rank) : unknown);
  }
  rank.x = effective.x;
  section.charts.push_back(
      {.title = "Against the regularisation",
       .x = {"lambda", true},
       .y = {"dimensions", true},
       .series = {effective, rank},
       .note = diagnosis.is_sampled()
                   ? "Bars are the likely range for all the rows, as estimated from the sample."
                   : ""});
  section.tables.push_back(std::move(table));
  return section;
}

Page::Section rademacher_section(const KernelDiagnosis& diagnosis,
                                 const KernelDiagnosis::Rademacher& complexity) {
  Page::Table table{
      .rows = {{"bound", fmt::format("{:.4g}", complexity.bound)},
               {"Monte Carlo", fmt::format("{:.4g} (95%: {:.4g} to {:.4g})", complexity.estimate,
                                           complexity.low, complexity.high)}}};
  if (diagnosis.is_sampled() && complexity.all_rows_bound) {
    table.rows.push_back(
        {"bound for all the rows", fmt::format("{:.4g}", *complexity.all_rows_bound)});
  }
  return {.heading = "Rademacher complexity",
          .paragraphs = {fmt::format(
              "This measures how well functions whose norm is at most {:g} can fit random labels, "
              "on {}. The lower it is, the less they can overfit.",
              complexity.radius, describe_sample(diagnosis))},
          .tables = {table}};
}

}  // namespace
}  // namespace diagnostics

Page to_page(const KernelDiagnosis& diagnosis) {
  Page page{.title = "The kernel on these rows",
            .sections = {diagnostics::checks_section(diagnosis)}};
  if (!diagnosis.eigenvalues.empty()) {
    page.sections.push_back(diagnostics::spectrum_section(diagnosis));
  }
  if (diagnosis.dimension) {
    page.sections.push_back(diagnostics::dimension_section(diagnosis, *diagnosis.dimension));
  }
  if (diagnosis.rademacher) {
    page.sections.push_back(diagnostics::rademacher_section(diagnosis, *diagnosis.rademacher));
  }
  if (!diagnosis.notes.empty()) {
    page.sections.push_back({.heading = "Notes", .paragraphs = diagnosis.notes});
  }
  return page;
}

}  // namespace mercer

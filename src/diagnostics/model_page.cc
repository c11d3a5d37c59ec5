// A ModelDiagnosis as people read it.
#include <fmt/core.h>
#include <mercer/diagnostics.h>

#include <algorithm>
#include <cmath>

#include "data/matrix_rows.h"
#include "io/text.h"

namespace mercer {
namespace diagnostics {
namespace {

using Output = ModelDiagnosis::Output;
using Risk = ModelDiagnosis::Risk;

/// The rows of a table, in a terminal and in a page. JSON has them all.
constexpr Index most_rows_shown = 20, most_rows_folded = 2000;

std::string output_name(const ModelDiagnosis& diagnosis, Index k) {
  if (k >= std::ssize(diagnosis.outputs)) return fmt::format("output {}", k + 1);
  const std::vector<std::string>& classes = diagnosis.outputs[k].classes;
  return classes.empty() ? fmt::format("target {}", k + 1) : classes[0] + " against " + classes[1];
}

std::string figure(std::optional<double> value) {
  return value ? fmt::format("{:.4g}", *value) : "unknown";
}

std::string risk_bound(const std::optional<Risk>& risk) {
  if (!risk) return "unknown";
  return figure(risk->bound) + (risk->is_vacuous == true ? ", vacuous" : "");
}

/// Shows the first few rows, and folds away a longer run of them.
void add_long_table(Page::Section& section, Page::Table table, Index total) {
  if (total > most_rows_shown) {
    section.paragraphs.push_back(
        fmt::format("Here are the first {} of {}.", most_rows_shown, io::with_commas(total)));
    section.tables.push_back(
        {table.columns, {table.rows.begin(), table.rows.begin() + most_rows_shown}});
    table.is_detail = true;
  }
  section.tables.push_back(std::move(table));
}

void add_outputs(Page::Section& section, const ModelDiagnosis& diagnosis) {
  const Index total = std::ssize(diagnosis.outputs);
  const bool has_risk = std::ranges::any_of(
      diagnosis.outputs, [](const Output& output) { return output.risk.has_value(); });
  Page::Table table{.columns = {"output", "norm", "intercept"}};
  if (has_risk) {
    table.columns.insert(table.columns.end(),
                         {"rows", "capped loss", "complexity", "deviation", "risk bound"});
  }
  for (Index k = 0; k < std::min(total, most_rows_folded); ++k) {
    const auto& [classes, intercept, norm, risk] = diagnosis.outputs[k];
    std::vector<std::string> cells{output_name(diagnosis, k), figure(norm), figure(intercept)};
    if (risk) {
      cells.insert(cells.end(),
                   {io::with_commas(risk->rows), figure(risk->training_loss),
                    figure(risk->complexity), figure(risk->deviation), risk_bound(risk)});
    }
    cells.resize(table.columns.size(), "unknown");
    table.rows.push_back(std::move(cells));
  }
  if (total > 1) return add_long_table(section, std::move(table), total);
  section.tables.emplace_back();
  for (std::size_t k = 1; k < table.columns.size(); ++k) {
    section.tables.back().rows.push_back({table.columns[k], table.rows[0][k]});
  }
}

std::string describe_risk(const ModelDiagnosis& diagnosis) {
  std::string what = fmt::format(
      "the mean {} loss on new rows, cut off at {:g} in the model's units (uncut, it has no such "
      "bound)",
      diagnosis.loss, diagnosis.loss_cap);
  if (diagnosis.loss == "ramp") {
    what = diagnosis.outputs.front().classes.empty() ? "the share of new rows taken for outliers"
           : diagnosis.outputs.size() == 1
               ? "the error rate on new rows"
               : "each pair's error rate on new rows of its two classes";
  }
  return fmt::format(
      "With {:g}% confidence, {} is at most the risk bound: the capped loss on the training rows, "
      "plus the complexity and the deviation. This assumes that the rows are independent, and that "
      "the kernel was chosen without seeing them. Each row counts once, whatever its weight.",
      100 * diagnosis.confidence, what);
}

/// For the output with the largest bound. Both terms fall as 1/√n while the rest stays.
Chart rows_chart(const Risk& risk, double cap) {
  Chart::Series bound{.name = risk.bound ? "risk bound" : "complexity + deviation"};
  for (int power = 0; power <= 8; ++power) {
    const double growth = std::pow(10.0, power / 2.0);
    bound.x.push_back(growth * static_cast<double>(risk.rows));
    bound.y.push_back(risk.training_loss.value_or(0) +
                      (risk.complexity + risk.deviation) / std::sqrt(growth));
  }
  const Chart::Series level{.name = "vacuous from here up",
                            .x = {bound.x.front(), bound.x.back()},
                            .y = {cap, cap},
                            .style = Chart::Series::Style::reference};
  return {.title = "If more rows gave the same norm and loss",
          .x = {"rows", true},
          .y = {"risk", true},
          .series = {bound, level}};
}

Page::Section risk_section(const ModelDiagnosis& diagnosis) {
  Page::Section section{.heading = "Norm and risk"};
  std::vector<Risk> risks;
  for (const Output& output : diagnosis.outputs) {
    if (output.risk) risks.push_back(*output.risk);
  }
  if (!risks.empty()) {
    section.paragraphs.push_back(describe_risk(diagnosis));
    const Index vacuous = std::ranges::count(risks, true, &Risk::is_vacuous);
    const Risk worst = std::ranges::max(risks, {}, [](const Risk& risk) {
      return risk.training_loss.value_or(0) + risk.complexity + risk.deviation;
    });
    if (vacuous > 0) {
      section.paragraphs.push_back(fmt::format(
          "The bound is vacuous{}: it is at least {:g}, which no model can exceed. That does not "
          "make the model bad; held-out rows will say more.",
          diagnosis.outputs.size() == 1
              ? ""
              : fmt::format(" for {} of the {} outputs", vacuous, diagnosis.outputs.size()),
          diagnosis.loss_cap));
    } else if (worst.bound >= 0.5 && !diagnosis.outputs.front().classes.empty()) {
      section.paragraphs.emplace_back("A bound of 0.5 or more is no better than guessing.");
    }
    section.charts.push_back(rows_chart(worst, diagnosis.loss_cap));
  }
  section.paragraphs.insert(section.paragraphs.end(), diagnosis.notes.begin(),
                            diagnosis.notes.end());
  if (!diagnosis.outputs.empty()) add_outputs(section, diagnosis);
  return section;
}

Page::Section primal_section(const ModelDiagnosis& diagnosis,
                             const ModelDiagnosis::Primal& primal) {
  constexpr Index most_outputs = 4;
  const Index width = std::ssize(primal.features), outputs = std::ssize(primal.intercepts);
  const Index shown = std::min(outputs, most_outputs);
  const auto effect = [&](Index output, Index k) {
    return primal.weights[output * width + k] * primal.scales[k];
  };
  std::vector<double> sizes(width);
  for (Index k = 0; k < width; ++k) {
    for (Index output = 0; output < shown; ++output) sizes[k] += std::abs(effect(output, k));
  }
  std::vector<Index> order = all_indices(width);
  std::ranges::stable_sort(order, std::greater(), [&](Index k) { return sizes[k]; });
  order.resize(std::min(width, most_rows_folded));

  Page::Section section{
      .heading = "Primal weights",
      .paragraphs = {fmt::format(
          "The model is the intercept plus each weight times its feature, in the data's own units. "
          "The largest come first, judged on features as the model scaled them.{}{}",
          diagnosis.outputs.empty() || diagnosis.outputs.front().classes.empty()
              ? ""
              : " A positive sum is for the class that is named first.",
          shown < outputs ? fmt::format(" These are {} of the {} outputs.", shown, outputs) : "")}};
  Page::Table table{.columns = {primal.names.empty() ? "feature, from 0" : "feature"},
                    .rows = {{"(intercept)"}}};
  for (const Index k : order) {
    table.rows.push_back(
        {primal.names.empty() ? std::to_string(primal.features[k]) : primal.names[k]});
  }
  Chart chart{
      .title = "Weights of the scaled features", .x = {"place in the table"}, .y = {"weight"}};
  for (Index output = 0; output < shown; ++output) {
    table.columns.push_back(output_name(diagnosis, output));
    table.rows[0].push_back(fmt::format("{:.6g}", primal.intercepts[output]));
    Chart::Series series{.name = table.columns.back(), .style = Chart::Series::Style::points};
    for (std::size_t place = 0; place < order.size(); ++place) {
      table.rows[place + 1].push_back(
          fmt::format("{:.6g}", primal.weights[output * width + order[place]]));
      series.x.push_back(static_cast<double>(place + 1));
      series.y.push_back(effect(output, order[place]));
    }
    chart.series.push_back(std::move(series));
  }
  section.charts.push_back(std::move(chart));
  add_long_table(section, std::move(table), width + 1);
  return section;
}

}  // namespace
}  // namespace diagnostics

Page to_page(const ModelDiagnosis& diagnosis) {
  Page page{.title = "What the model's norm promises",
            .sections = {diagnostics::risk_section(diagnosis)}};
  if (diagnosis.primal) {
    page.sections.push_back(diagnostics::primal_section(diagnosis, *diagnosis.primal));
  }
  return page;
}

}  // namespace mercer

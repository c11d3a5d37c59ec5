#include <fmt/core.h>
#include <mercer/auto.h>
#include <mercer/summary.h>
#include <mercer/text.h>

#include <algorithm>
#include <cmath>

#include "compute/buffer.h"
#include "data/matrix_rows.h"
#include "evaluate/validation.h"
#include "tune/scores_page.h"

namespace mercer {
namespace automatic {
namespace {

using Style = Chart::Series::Style;

constexpr const char* effect_note =
    "Partial dependence: the mean prediction if every row had that value in the column.";

std::string name_of(const Model& model, Index column) {
  const auto& columns = model.schema().columns;
  return columns.empty() ? fmt::format("feature {}", column + 1) : columns[column].name;
}

std::string target_of(const Model& model) {
  return model.schema().target.empty() ? "target" : model.schema().target;
}

/// What an Effect's means are of.
std::string shown_by(const Model& model) {
  if (!model.is_classifier()) return "predicted " + target_of(model);
  return "probability of " + decode_label(model, model.classes().back());
}

std::string with_digits(double value) {
  return std::abs(value) >= 1000 && std::abs(value) < 1e15 ? io::with_commas(std::llround(value))
                                                           : fmt::format("{:.4g}", value);
}

Page::Section score_section(const AutoFit& result) {
  const Appraisal& found = result.appraisal;
  if (!found.model)
    return {"How good it is", {"Too few rows or groups were held out and scored to tell."}};
  const auto shown = [&](double error) {
    return result.model.is_classifier() ? fmt::format("{:.2f}%", 100 * error) : with_digits(error);
  };
  const bool pools = !result.model.is_classifier() && result.model.outputs() > 1;
  Page::Table table{
      {"", found.model->metric + (pools ? " over all the targets" : ""), "95% interval"}};
  const auto add = [&](const char* name, const std::optional<Validation>& score) {
    if (score)
      table.rows.push_back(
          {name, shown(score->error), shown(score->low) + " to " + shown(score->high)});
  };
  add("this model", found.model);
  add("a linear model", found.linear);
  add("the best constant", found.constant);
  Page::Table others;
  tuning::add_class_scores(found.class_scores, others);
  std::vector tables{std::move(table)};
  if (!others.rows.empty()) tables.push_back(std::move(others));
  return {.heading = "How good it is",
          .paragraphs = {fmt::format(
              "These errors are on {} that were held out while the kernel was learned and "
              "the models were fitted.",
              io::count_of(found.model->rows, "row"))},
          .tables = std::move(tables)};
}

Page::Section importance_section(const Model& model) {
  constexpr std::size_t most_shown = 12;
  const std::vector<double>& shares = model.parts().insight.value().importances;
  std::vector<Index> order = all_indices(std::ssize(shares));
  std::ranges::stable_sort(order, std::greater(), [&](Index c) { return shares[c]; });
  Page::Section section{
      "What it depends on",
      {"A column's importance is how much the predictions change when its values are shuffled "
       "among the rows. That shows what the model uses, and not what causes the target."}};
  for (std::size_t k = 0; k < order.size(); ++k) {
    if (k == 0 || k == most_shown)
      section.tables.push_back({{"column", "importance", ""}, {}, k > 0});
    std::string bar;
    for (long mark = std::lround(25 * shares[order[k]] / shares[order[0]]); mark > 0; --mark)
      bar += "█";
    section.tables.back().rows.push_back(
        {name_of(model, order[k]), fmt::format("{:.1f}%", 100 * shares[order[k]]), bar});
  }
  return section;
}

void add_effect(const Model& model, const Effect& effect, Page::Section& section) {
  const std::string name = name_of(model, effect.column);
  const ColumnEncoding column =
      model.schema().columns.empty() ? ColumnEncoding{} : model.schema().columns[effect.column];
  if (column.kind == ColumnEncoding::Kind::category) {
    Page::Table& table = section.tables.emplace_back(Page::Table{{name, shown_by(model)}});
    std::vector<Index> order = all_indices(std::ssize(effect.values));
    std::ranges::stable_sort(order, std::greater(), [&](Index k) { return effect.means[k]; });
    for (const Index k : order) {
      const std::string& category = column.categories[static_cast<std::size_t>(effect.values[k])];
      table.rows.push_back(
          {category.empty() ? "(missing)" : category, with_digits(effect.means[k])});
    }
    return;
  }
  std::vector<double> places = effect.values;
  const bool is_date = column.kind == ColumnEncoding::Kind::date;
  for (double& place : places)
    place = is_date ? 1970 + place / 365.2425 : column.holds_times() ? 24 * place : place;
  section.charts.push_back({name,
                            {is_date                ? "year"
                             : column.holds_times() ? "hour"
                                                    : name},
                            {shown_by(model)},
                            {{shown_by(model), std::move(places), effect.means}},
                            effect_note});
}

Chart calibration_chart(const Model& model, const Appraisal& found) {
  const Index count = std::ssize(found.truths);
  const Index bins = std::clamp<Index>(count / 50, 2, 12);
  std::vector<Index> order = all_indices(count);
  std::ranges::sort(order, {}, [&](Index k) { return found.predictions[k]; });
  Chart::Series seen{"held-out rows"};
  for (Index bin = 0; bin < bins; ++bin) {
    const Indices own =
        Indices(order).subspan(bin * count / bins, (bin + 1) * count / bins - bin * count / bins);
    double stated = 0;
    double share = 0;
    for (const Index k : own) {
      stated += found.predictions[k] / to_double(std::ssize(own));
      share += found.truths[k] / to_double(std::ssize(own));
    }
    seen.x.push_back(stated);
    seen.y.push_back(share);
    const auto [low, high] = interval_of_share(std::min(share, 1.0), to_double(std::ssize(own)));
    seen.low.push_back(low);
    seen.high.push_back(high);
  }
  return {"Calibration",
          {model.classes().size() == 2 ? shown_by(model) : "probability of the likeliest class"},
          {"observed frequency"},
          {std::move(seen), {.name = "ideal", .x = {0, 1}, .y = {0, 1}, .style = Style::reference}},
          "Each point is a group of rows with similar predicted probabilities. Bars are 95% "
          "confidence intervals, if the rows are independent."};
}

Chart residual_chart(const Model& model, const Appraisal& found) {
  constexpr std::size_t most_points = 600;
  Chart::Series seen{.name = "held-out rows", .style = Style::points};
  for (std::size_t k = 0; k < std::min(most_points, found.truths.size()); ++k) {
    seen.x.push_back(found.predictions[k]);
    seen.y.push_back(found.truths[k] - found.predictions[k]);
  }
  const auto [low, high] = std::ranges::minmax(seen.x);
  return {"Residuals",
          {shown_by(model)},
          {"true minus predicted"},
          {std::move(seen),
           {.name = "ideal", .x = {low, high}, .y = {0, 0}, .style = Style::reference}},
          "Each point is a held-out row. A good model leaves no pattern around the line."};
}

}  // namespace
}  // namespace automatic

Page to_page(const AutoFit& result) {
  using namespace automatic;
  const auto& [model, found] = result;
  Page page{"A model of " + target_of(model), {score_section(result), importance_section(model)}};
  if (found.model) {
    page.sections.front().charts = {
        (model.is_classifier() ? calibration_chart : residual_chart)(model, found)};
  }
  if (found.effects.empty()) return page;
  Page::Section effects{"The main columns' effects"};
  for (const Effect& effect : found.effects) add_effect(model, effect, effects);
  if (!effects.tables.empty()) effects.paragraphs = {effect_note};
  page.sections.push_back(std::move(effects));
  return page;
}

}  // namespace mercer

// The lab's results as pages.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <utility>

#include "io/text.h"
#include "lab/experiments.h"
#include "lab/learners.h"
#include "lab/setting.h"

namespace mercer::lab {
namespace {

using Style = Chart::Series::Style;
using Selection = std::vector<const Measurement*>;

std::string figure(double value) {
  if (std::isnan(value)) return "unknown";
  return value >= 999.5 && value < 1e9 ? io::with_commas(std::llround(value))
                                       : fmt::format("{:.3g}", value);
}
std::string mean_figure(const Measurement& one) { return figure(mean_error(one)); }
std::string share_figure(const Measurement& one) {
  return one.error ? fmt::format("{:.3f}", share_of_zero(one)) : "unknown";
}
std::string percent(double share) { return fmt::format("{:.1f}%", 100 * share); }
std::string limit(std::optional<Index> most) { return most ? io::with_commas(*most) : "none"; }

std::string error_with_interval(const Measurement& measurement) {
  const std::optional<Estimate>& error = measurement.error;
  return error ? fmt::format("{:.3g} ± {:.2g}", error->mean, error->high - error->mean) : "unknown";
}

std::string times_bound(const Measurement& measurement) {
  const std::optional<Bound> bound = highest_bound(measurement);
  return bound && bound->value > 0 ? figure(mean_error(measurement) / bound->value) : "-";
}

double lambda_times_d(const Setting& setting) { return setting.lambda * setting.d; }
double budget_of(const Setting& setting) { return setting.budget.value_or(0); }

template <class Keep>
Selection those_in(const Experiment& experiment, Keep keep) {
  Selection kept;
  for (const Measurement& measurement : experiment.measurements) {
    if (keep(measurement.setting)) kept.push_back(&measurement);
  }
  return kept;
}

Chart::Series& series_named(std::vector<Chart::Series>& all, const std::string& name, Style style) {
  const auto found = std::ranges::find(all, name, &Chart::Series::name);
  return found != all.end() ? *found
                            : all.emplace_back(Chart::Series{.name = name, .style = style});
}

/// Errors that are lost in rounding would stretch a logarithmic axis, so they are drawn at a floor.
Chart error_chart(std::string title, const Selection& measurements, std::string x_label,
                  double (*x_of)(const Setting&)) {
  Chart chart{std::move(title), {std::move(x_label), true}, {"mean Δ", true}};
  chart.note = "Bars are 95% confidence intervals for the mean over instances.";
  double floor = std::numeric_limits<double>::infinity();
  for (const Measurement* measurement : measurements) {
    floor = std::min(floor, 1e-4 * measurement->zero_error);
    for (const Bound& bound : measurement->bounds) floor = std::min(floor, bound.value);
  }
  std::vector<Chart::Series> floors;
  bool is_clipped = false;
  for (const Measurement* measurement : measurements) {
    const double x = x_of(measurement->setting);
    const bool is_control = measurement->learner == zero_name;
    Chart::Series& series =
        series_named(chart.series, is_control ? "zero (control)" : measurement->learner,
                     is_control ? Style::reference : Style::line);
    const double unknown = std::nan("");
    const Estimate error = measurement->error.value_or(Estimate{unknown, unknown, unknown});
    is_clipped = is_clipped || error.mean < floor;
    series.x.push_back(x);
    series.y.push_back(std::max(error.mean, floor));
    series.low.push_back(std::max(error.low, floor));
    series.high.push_back(std::max(error.high, floor));

    double last = 0;
    for (const Bound& bound : measurement->bounds) {
      if (std::abs(bound.value - std::exchange(last, bound.value)) <= 1e-9 * bound.value) continue;
      Chart::Series& line = series_named(floors, "bound: " + bound.name, Style::reference);
      if (std::ranges::count(line.x, x) > 0) continue;
      line.x.push_back(x);
      line.y.push_back(bound.value);
    }
  }
  for (Chart::Series& line : floors) {
    if (line.x.size() == 1) line.style = Style::points;
    chart.series.push_back(std::move(line));
  }
  if (is_clipped) chart.y.label += fmt::format(" (at least {:.0e})", floor);
  return chart;
}

Chart missed_chart(const Selection& measurements) {
  Chart chart{"Pairs that no query found", {"budget", true}, {"share missed"}};
  chart.note = "Bars are 95% confidence intervals for the mean over instances.";
  for (const Measurement* measurement : measurements) {
    if (measurement->learner == zero_name) continue;
    Chart::Series& series = series_named(chart.series, measurement->learner, Style::line);
    series.x.push_back(budget_of(measurement->setting));
    series.y.push_back(measurement->missed.mean);
    series.low.push_back(measurement->missed.low);
    series.high.push_back(measurement->missed.high);
  }
  return chart;
}

/// A row for each learner, and a column for each value of `heading`.
Page::Table grid(std::string corner, const Selection& measurements,
                 const std::function<std::string(const Setting&)>& heading,
                 std::string (*cell)(const Measurement&)) {
  Page::Table table{{std::move(corner)}};
  for (const Measurement* measurement : measurements) {
    const std::string column = heading(measurement->setting);
    const auto place = std::ranges::find(table.columns, column) - table.columns.begin();
    if (place == std::ssize(table.columns)) table.columns.push_back(column);
    auto row = std::ranges::find(table.rows, measurement->learner,
                                 [](const auto& cells) { return cells.front(); });
    if (row == table.rows.end()) row = table.rows.insert(row, {measurement->learner});
    row->resize(table.columns.size(), "-");
    (*row)[place] = cell(*measurement);
  }
  for (auto& row : table.rows) row.resize(table.columns.size(), "-");
  return table;
}

/// Each learner in the last setting.
Page::Table standings(const Experiment& experiment) {
  const Setting& last = experiment.measurements.back().setting;
  Page::Table table{{fmt::format("at d = {}", io::with_commas(last.d)), "mean Δ (95%)", "÷ bound",
                     "missed", "evaluations", "slope"}};
  for (const Measurement* one : those_in(experiment, [&](const Setting& s) { return s == last; })) {
    const auto slope =
        std::ranges::find(experiment.slopes, one->learner, &Experiment::Slope::learner);
    table.rows.push_back(
        {one->learner, error_with_interval(*one), times_bound(*one), percent(one->missed.mean),
         io::with_commas(most_evaluations(*one)),
         slope == experiment.slopes.end() ? "-" : fmt::format("{:.3f}", slope->value)});
  }
  return table;
}

Page::Table all_measurements(const Experiment& experiment) {
  Page::Table table{.columns = {"learner", "d", "budget", "λ", "rows", "outside", "mean Δ (95%)",
                                "÷ bound", "missed", "evaluations"},
                    .is_detail = true};
  for (const Measurement& one : experiment.measurements) {
    const Setting& setting = one.setting;
    table.rows.push_back({one.learner, io::with_commas(setting.d), limit(setting.budget),
                          figure(setting.lambda), std::string(name(setting.sampling)),
                          figure(setting.outside), error_with_interval(one), times_bound(one),
                          percent(one.missed.mean), io::with_commas(most_evaluations(one))});
  }
  return table;
}

void show_threshold(const Experiment& experiment, Page::Section& section) {
  const auto in_squares = [](const Setting& setting) {
    return fmt::format("{:.3g}d²", budget_of(setting) / (setting.d * setting.d));
  };
  section.paragraphs.emplace_back(
      "The tables give each mean Δ as a fraction of the zero model's. Their columns are budgets.");
  for (const std::string which : {"Theorem 1", "Corollary 2", "Corollary 3"}) {
    const Selection some =
        those_in(experiment, [&](const Setting& s) { return result_behind(s) == which; });
    section.charts.push_back(error_chart("The setting of " + which, some, "budget", budget_of));
    if (which == "Theorem 1") section.charts.push_back(missed_chart(some));
    section.tables.push_back(grid(which, some, in_squares, share_figure));
  }
}

Page::Section section_of(const Experiment& experiment) {
  Page::Section section{experiment.title, {experiment.description}};
  for (const auto& [statement, holds, evidence] : experiment.claims) {
    section.paragraphs.push_back(
        fmt::format("{}. {} {}", holds ? "Confirmed" : "NOT CONFIRMED", statement, evidence));
  }
  if (experiment.measurements.empty()) return section;
  const Selection all = those_in(experiment, [](const Setting&) { return true; });
  if (experiment.name == "threshold") {
    show_threshold(experiment, section);
  } else if (experiment.name == "theorem3") {
    section.charts.push_back(error_chart("Error against λd", all, "λd", lambda_times_d));
    const auto heading = [](const Setting& s) { return "λd = " + figure(lambda_times_d(s)); };
    section.tables.push_back(grid("mean Δ", all, heading, mean_figure));
  } else if (experiment.name == "variants") {
    const auto heading = [](const Setting& s) {
      return s.outside != 0 ? figure(s.outside) + " outside" : std::string(name(s.sampling));
    };
    section.tables.push_back(grid("mean Δ", all, heading, mean_figure));
  } else {
    if (!experiment.slopes.empty()) {
      section.charts.push_back(error_chart("Error against the budget", all, "budget", budget_of));
    }
    section.tables.push_back(standings(experiment));
  }
  section.tables.push_back(all_measurements(experiment));
  return section;
}

Page::Section omissions_of(const Findings& findings) {
  using Names = std::vector<std::string>;
  std::map<std::pair<std::string, std::string>, Names> places;
  for (const Experiment& experiment : findings.experiments) {
    for (const auto& [learner, reason] : experiment.omissions) {
      places[{reason, learner}].push_back(experiment.name);
    }
  }
  std::map<std::pair<std::string, Names>, Names> learners;
  for (const auto& [omission, names] : places) {
    learners[{omission.first, names}].push_back(omission.second);
  }
  Page::Section section{"Methods that were left out of some settings"};
  for (const auto& [omission, names] : learners) {
    section.paragraphs.push_back(fmt::format("{} (in {}): {}.", fmt::join(names, ", "),
                                             fmt::join(omission.second, ", "), omission.first));
  }
  return section;
}

/// It has every symbol of the experiments' titles, descriptions, claims, tables and charts.
Page::Section symbols_section() {
  return {
      .heading = "Symbols and terms",
      .tables = {
          {.rows = {
               {"instance",
                "One random problem. Its kernel matrix is 1 within blocks of rows, 0 elsewhere."},
               {"m", "The number of rows."},
               {"d",
                "The size of the problem: there are d pairs of points, and at most 2d blocks."},
               {"B", "The budget: how many entries of the kernel matrix a learner may ask for."},
               {"K, K′, I", "The kernel matrix, an approximation of it, and the identity matrix."},
               {"α", "A learner's answer: one coefficient for each row."},
               {"f, ‖f‖",
                "The function that α gives, and its norm: ‖f‖² = αᵀKα. A ball limits the norm."},
               {"y, u", "A row's target, and the value that f gives it."},
               {"λ", "The strength of regularisation. The objective is mean loss + λ‖f‖²/2."},
               {"C", "The same strength in an SVM's terms: C = 1/(λm)."},
               {"Δ", "A learner's error: its objective minus the smallest possible objective."},
               {"± and (95%)", "A 95% confidence interval for the mean over the instances."},
               {"bound", "A theorem's lower limit on mean Δ. \"÷ bound\" is mean Δ divided by it."},
               {"missed", "The share of the pairs in which no query compared two different rows."},
               {"evaluations", "The most entries that the learner asked for on any instance."},
               {"slope", "The slope of log mean Δ against log B: Δ goes as B to this power."},
               {"rows", "How rows are drawn: in pairs, one by one, or as equal signed blocks."},
               {"outside", "The kernel's value between rows of different blocks."},
               {"oracle", "What answers a learner's queries for entries, and counts them."},
               {"zero", "The control: the model α = 0, which asks for nothing."},
               {"paper_subsample", "The paper's learner: an exact fit on √B random rows."}}}}};
}

std::string verdict_on(const Measurement& measurement) {
  const std::optional<Bound> bound = highest_bound(measurement);
  if (!bound || !measurement.error) return {};
  if (respects_bounds(measurement)) {
    return fmt::format("The mean error is on or above the bound of {}.", bound->name);
  }
  return fmt::format(
      "The mean error is below the bound of {}, which holds for the expected error. Try more "
      "trials, and check that the learner has nothing but its oracle.",
      bound->name);
}

}  // namespace

Page to_page(const Findings& findings) {
  Index claims = 0;
  Index held = 0;
  Page page{"Lower bounds on kernel learning", {{}, symbols_section()}};
  for (const Experiment& experiment : findings.experiments) {
    claims += std::ssize(experiment.claims);
    held += std::ranges::count(experiment.claims, true, &Claim::holds);
    page.sections.push_back(section_of(experiment));
  }
  if (Page::Section omitted = omissions_of(findings); !omitted.paragraphs.empty()) {
    page.sections.push_back(std::move(omitted));
  }
  page.sections.front().paragraphs = {
      fmt::format("This run confirmed {} of its {}, in {:.1f} s.", held,
                  io::count_of(claims, "claim"), findings.seconds),
      fmt::format(
          "The experiments run learners on problems that are built to be hard, and compare their "
          "errors with proven lower bounds. Each figure is a mean over {} random instances (seed "
          "{}). The bounds are those of Cesa-Bianchi, Mansour and Shamir, On the Complexity of "
          "Learning with Kernels. They are worst cases, and say nothing of your own data.",
          findings.trials.count, findings.trials.seed),
      "A learner sees only the kernel entries that it asks for. The exceptions are features and "
      "doubly_stochastic, which need the points themselves. The points reveal the whole matrix, so "
      "no bound applies to those two."};
  return page;
}

Page to_page(const Measurement& measurement) {
  const Setting& setting = measurement.setting;
  Page::Section section{.paragraphs = measurement.notes};
  if (std::string verdict = verdict_on(measurement); !verdict.empty()) {
    section.paragraphs.push_back(std::move(verdict));
  }
  Page::Table table{
      .rows = {{"setting", fmt::format("{} loss, d = {}, m = {}", name(setting.loss),
                                       io::with_commas(setting.d), io::with_commas(setting.m))},
               {"instances", io::with_commas(std::ssize(measurement.trials))},
               {"mean Δ (95%)", error_with_interval(measurement)},
               {"the zero model's", figure(measurement.zero_error)}}};
  Chart chart{"Error on each instance", {"instance"}, {"Δ"}};
  Chart::Series errors{.name = measurement.learner, .style = Style::points};
  for (const Trial& trial : measurement.trials) {
    errors.x.push_back(static_cast<double>(errors.x.size() + 1));
    errors.y.push_back(trial.error.value_or(std::nan("")));
  }
  const auto level = [&, count = static_cast<double>(errors.x.size())](std::string name, double y) {
    chart.series.push_back({std::move(name), {1, count}, {y, y}, {}, {}, Style::reference});
  };
  chart.series.push_back(std::move(errors));
  level("zero (control)", measurement.zero_error);
  for (const auto& [result, value] : measurement.bounds) {
    table.rows.push_back({"bound: " + result, figure(value)});
    level("bound: " + result, value);
  }
  const Estimate& missed = measurement.missed;
  table.rows.push_back({"missed (95%)", fmt::format("{} ({} to {})", percent(missed.mean),
                                                    percent(missed.low), percent(missed.high))});
  table.rows.push_back({"most evaluations", io::with_commas(most_evaluations(measurement))});
  table.rows.push_back({"budget", limit(setting.budget)});
  section.charts = {std::move(chart)};
  section.tables = {std::move(table)};
  return {fmt::format("{} on hard instances", measurement.learner),
          {std::move(section), symbols_section()}};
}

}  // namespace mercer::lab

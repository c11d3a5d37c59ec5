// Summaries for people.
#include <fmt/core.h>
#include <mercer/libsvm.h>
#include <mercer/parameters.h>
#include <mercer/summary.h>

#include <algorithm>
#include <array>
#include <iterator>

#include "io/dates.h"
#include "io/text.h"
#include "kernels/composite.h"
#include "model/summary_counts.h"
#include "tables/target_encoders.h"

namespace mercer::summary {
namespace {

using Cells = std::vector<std::vector<std::string>>;

/// The count, its share of rows², and the budget if there was one.
std::string describe_evaluations(Index count, Index rows, std::optional<Index> budget) {
  if (rows == 0) return io::with_commas(count);
  const double share =
      static_cast<double>(count) / static_cast<double>(rows) / static_cast<double>(rows);
  const std::string percent = share > 0 && share < 1e-4
                                  ? fmt::format("{:.2g}", 100 * share)
                                  : fmt::format("{:.{}f}", 100 * share, share < 0.01 ? 3 : 1);
  return fmt::format("{}{} ({} the kernel matrix)", io::with_commas(count),
                     budget ? " of a budget of " + io::with_commas(*budget) : "",
                     share < 2 ? percent + "% of" : fmt::format("{:.1f} times", share));
}

void add_bounds(Cells& rows, const Certificate& bounds) {
  const auto show = [](std::optional<double> value, int digits) {
    return value ? fmt::format("{:.{}g}", *value, digits) : "unknown";
  };
  if (bounds.training_loss) rows.push_back({"training loss", show(bounds.training_loss, 9)});
  rows.push_back({"objective", show(bounds.objective, 9)});
  rows.push_back({"lower bound", show(bounds.lower_bound, 9)});
  rows.push_back(
      {"gap", show(bounds.gap, 3) +
                  (bounds.gap ? " (the objective is at most this far above its optimum)" : "")});
}

void add_run(Cells& rows, const ModelParts& parts, std::optional<Index> budget) {
  const Report& report = parts.report;
  rows.push_back({"method", fmt::format("{}, on {} of {}", name(report.method),
                                        io::with_commas(report.rows_used),
                                        io::count_of(parts.training_rows, "row"))});
  if (!report.reason.empty()) rows.push_back({"reason", report.reason});
  rows.push_back({"stop reason", std::string(name(report.stop_reason))});
  rows.push_back({"seconds", fmt::format("{:.3f}", report.seconds)});
  rows.push_back({"kernel evaluations",
                  describe_evaluations(report.kernel_evaluations, parts.training_rows, budget)});
}

void add_validation(Cells& rows, const ModelParts& parts) {
  if (!parts.report.validation) return;
  const auto& [metric, error, low, high, count] = *parts.report.validation;
  const auto show = [&](double value) {
    return parts.classes.empty() ? fmt::format("{:.4g}", parts.schema.target_scale * value)
                                 : fmt::format("{:.2f}%", 100 * value);
  };
  rows.push_back(
      {"held-out " + metric, fmt::format("{} (95% interval {} to {}, on {})", show(error),
                                         show(low), show(high), io::count_of(count, "row"))});
}

/// What the model is made of.
void add_sizes(Cells& rows, const ModelParts& parts) {
  const Index vectors = count_support_vectors(parts);
  if (vectors > 0 || !parts.fourier) rows.push_back({"support vectors", io::with_commas(vectors)});
  if (!parts.partition.cells.empty()) {
    const auto size = [](const Expansion& cell) { return cell.support_vectors.rows(); };
    const Expansion& largest = *std::ranges::max_element(parts.partition.cells, {}, size);
    rows.push_back({"cells", fmt::format("{}, with up to {} each",
                                         io::with_commas(std::ssize(parts.partition.cells)),
                                         io::count_of(size(largest), "support vector"))});
  }
  if (parts.fourier)
    rows.push_back({"random features", io::with_commas(count_random_features(parts))});
}

/// What the fit learned beside the function, in the target's units.
void add_estimates(Cells& rows, const Model& model) {
  const ModelParts& parts = model.parts();
  const auto add = [&](const char* title, const std::vector<double>& values, double unit) {
    if (values.empty()) return;
    const auto [least, most] = std::ranges::minmax(values);
    rows.push_back({title, least == most ? fmt::format("{:g}", unit * least)
                                         : fmt::format("{:g} to {:g}", unit * least, unit * most)});
  };
  const double unit = parts.schema.target_scale;
  add(model.is_classifier() ? "equivalent C" : "tube's half-width", parts.report.equivalents, unit);
  add("Laplace error scale", parts.calibration.laplace_scales, unit);
  if (model.has_probabilities()) rows.push_back({"probabilities", "yes"});
}

std::string describe_times(const ColumnEncoding& column) {
  const double mean = column.fill.value_or(column.centre);
  std::string text = column.kind == ColumnEncoding::Kind::date
                         ? "date: mean " + io::format_date(mean)
                         : fmt::format("time of day: mean {:.3g} hours", 24 * mean);
  for (std::size_t k = 0; k < column.cycles.size(); ++k)
    text += fmt::format("{}{}", k == 0 ? "; cycles: " : ", ", name(column.cycles[k]));
  return text;
}

void add_column_table(Page::Section& section, const Schema& schema) {
  if (schema.columns.empty()) return;
  Page::Table table{.columns = {"column", "encoding"}};
  for (const ColumnEncoding& column : schema.columns) {
    std::string encoding = "left out";
    if (column.kind == ColumnEncoding::Kind::sequence) {
      encoding = "sequences";
    } else if (column.kind == ColumnEncoding::Kind::category) {
      encoding = "one-hot: " + io::quote_list(column.categories);
    } else if (column.holds_times()) {
      encoding = describe_times(column);
    } else if (column.kind == ColumnEncoding::Kind::number) {
      encoding =
          column.centre == 0 && column.scale == 1
              ? "unchanged"
              : fmt::format("standardised: mean {:g}, deviation {:g}", column.centre, column.scale);
      if (!column.unit.empty()) encoding += ", in " + column.unit;
    }
    table.rows.push_back({column.name, encoding});
  }
  section.tables.push_back(std::move(table));
}

Cells describe_target(Task task, const Schema& schema, const std::vector<double>& classes,
                      Index features) {
  Cells rows{{"task", std::string(task_name(task))}};
  if (!schema.target.empty()) rows.push_back({"target", schema.target});
  if (!classes.empty())
    rows.push_back({"classes", io::quote_list(io::label_texts(classes, schema.labels))});
  if (schema.target_centre != 0 || schema.target_scale != 1) {
    rows.push_back({"standardised by", fmt::format("mean {:g}, deviation {:g}",
                                                   schema.target_centre, schema.target_scale)});
  }
  if (!schema.weight.empty()) rows.push_back({"weight", schema.weight});
  rows.push_back({"features", io::with_commas(features)});
  return rows;
}

}  // namespace
}  // namespace mercer::summary

namespace mercer {

std::string_view task_name(Task task) {
  constexpr std::array names{"classify", "regress", "one-class", "transform"};
  return names.at(static_cast<std::size_t>(task));
}

std::string describe(const Kernel& kernel) {
  if (const auto* composite = std::get_if<Composite>(&kernel)) return formula_text(*composite);
  const KernelParameters values = parameters(kernel);
  const UsedParameters used = used_parameters({.kernel = kernel});
  std::string text{name(kernel)};
  if (used.gamma) text += fmt::format(", gamma {:g}", values.gamma);
  if (used.degree) text += fmt::format(", degree {}", values.degree);
  if (used.coef0) text += fmt::format(", coef0 {:g}", values.coef0);
  if (const std::string settings = identity_of(kernel); !settings.empty()) text += ", " + settings;
  return text;
}

std::string describe(const Model& model) {
  const std::optional<SvmType> type = imported_type(model);
  return type ? fmt::format("kernel {}, LIBSVM's {}", describe(model.problem().kernel), name(*type))
              : describe(model.problem());
}

std::string describe(const Problem& problem) {
  const UsedParameters used = used_parameters(problem);
  std::string text = "kernel " + describe(problem.kernel);
  if (problem.task == Task::transform) return text;
  text += fmt::format(", loss {}", name(problem.loss));
  if (used.epsilon) text += fmt::format(", epsilon {:g}", parameters(problem.loss).epsilon);
  if (used.tau) text += fmt::format(", tau {:g}", parameters(problem.loss).tau);
  if (problem.nu) text += fmt::format(", nu {:g}", *problem.nu);
  if (problem.c) text += fmt::format(", C {:g}", *problem.c);
  if (problem.lambda) text += fmt::format(", lambda {:g}", *problem.lambda);
  for (const double alpha : problem.alpha) text += fmt::format(", alpha {:g}", alpha);
  if (problem.radius) text += fmt::format(", radius {:g}", *problem.radius);
  if (!problem.intercept) text += ", no intercept";
  if (!problem.class_weights.empty()) text += ", weighted classes";
  return text;
}

Page::Table fit_table(const Model& model, std::optional<Index> budget) {
  const ModelParts& parts = model.parts();
  const Report& report = parts.report;
  const bool is_imported = imported_type(model).has_value();
  Page::Table table;
  if (!is_imported) summary::add_run(table.rows, parts, budget);
  summary::add_sizes(table.rows, parts);
  summary::add_estimates(table.rows, model);
  summary::add_validation(table.rows, parts);
  if (is_imported || parts.problem.task == Task::transform) return table;
  summary::add_bounds(table.rows, {.objective = report.objective,
                                   .lower_bound = report.lower_bound,
                                   .gap = report.gap,
                                   .training_loss = report.training_loss});
  return table;
}

Page::Table certificate_table(const Certificate& certificate, Index rows,
                              std::optional<Index> budget) {
  Page::Table table;
  table.rows.push_back({"kernel evaluations", summary::describe_evaluations(
                                                  certificate.kernel_evaluations, rows, budget)});
  summary::add_bounds(table.rows, certificate);
  return table;
}

Page::Section summarise(const Model& model) {
  const Task task = task_of(model.problem());
  auto rows = summary::describe_target(task, model.schema(), model.classes(), model.features());
  if (task == Task::transform) rows.push_back({"features made", io::with_commas(model.outputs())});
  rows.push_back({"problem", describe(model)});
  std::ranges::move(fit_table(model).rows, std::back_inserter(rows));
  Page::Section section{.tables = {{.rows = std::move(rows)}}};
  summary::add_column_table(section, model.schema());
  return section;
}

Page::Section summarise(const EncodedDataset& training) {
  const auto& [data, schema, task, classes] = training;
  const std::vector<Index> counts = summary::count_class_rows(training);
  auto rows = summary::describe_target(task, schema, classes, data.x.columns());
  rows.push_back({"rows", io::with_commas(data.x.rows())});
  rows.push_back({"missing values", io::with_commas(data.gaps)});
  Page::Section section{.tables = {{.rows = std::move(rows)}}};
  if (!classes.empty()) section.tables.push_back({.columns = {"class", "rows"}});
  const std::vector<std::string> labels = io::label_texts(classes, schema.labels);
  for (std::size_t i = 0; i < labels.size(); ++i)
    section.tables.back().rows.push_back({labels[i], io::with_commas(counts[i])});
  summary::add_column_table(section, schema);
  return section;
}

}  // namespace mercer

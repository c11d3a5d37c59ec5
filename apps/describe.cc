#include "describe.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "io/dates.h"
#include "io/text.h"
#include "problem_choice.h"

namespace mercer::cli {
namespace {

Index count_support_vectors(const ModelParts& parts) {
  Index count = parts.support_vectors.rows();
  for (const Expansion& cell : parts.partition.cells) count += cell.support_vectors.rows();
  return count;
}

/// A cosine and a sine for each frequency, which a transformer joins into one.
Index count_random_features(const ModelParts& parts) {
  const Index each = parts.problem.task == Task::transform ? 1 : 2;
  return parts.fourier ? each * parts.fourier->frequencies.rows() : 0;
}

void add_run(Rows& rows, const ModelParts& parts, std::optional<Index> budget) {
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

/// What the model is made of.
void add_sizes(Rows& rows, const ModelParts& parts) {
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
void add_estimates(Rows& rows, const Model& model) {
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

std::string describe_kernel(const Problem& problem) {
  const KernelParameters kernel = parameters(problem.kernel);
  const UsedParameters used = used_parameters(problem);
  std::string text = fmt::format("kernel {}", name(problem.kernel));
  if (used.gamma) text += fmt::format(", gamma {:g}", kernel.gamma);
  if (used.degree) text += fmt::format(", degree {}", kernel.degree);
  if (used.coef0) text += fmt::format(", coef0 {:g}", kernel.coef0);
  return text;
}

}  // namespace

std::string_view task_name(Task task) {
  constexpr std::array names{"classify", "regress", "one-class", "transform"};
  return names.at(static_cast<std::size_t>(task));
}

std::string describe(const Model& model) {
  const std::optional<SvmType> type = imported_type(model);
  return type ? fmt::format("{}, LIBSVM's {}", describe_kernel(model.problem()), name(*type))
              : describe(model.problem());
}

std::string describe(const Problem& problem) {
  const UsedParameters used = used_parameters(problem);
  std::string text = describe_kernel(problem);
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

std::string describe_evaluations(Index count, Index rows, std::optional<Index> budget) {
  if (rows == 0) return io::with_commas(count);
  const double share =
      static_cast<double>(count) / static_cast<double>(rows) / static_cast<double>(rows);
  const std::string percent = share > 0 && share < 1e-4
                                  ? fmt::format("{:.2g}", 100 * share)
                                  : fmt::format("{:.{}f}", 100 * share, share < 0.01 ? 3 : 1);
  return fmt::format("{}{} ({}% of the kernel matrix)", io::with_commas(count),
                     budget ? " of a budget of " + io::with_commas(*budget) : "", percent);
}

void add_bounds(Rows& rows, const Certificate& bounds) {
  const auto show = [](std::optional<double> value, int digits) {
    return value ? fmt::format("{:.{}g}", *value, digits) : "unknown";
  };
  if (bounds.training_loss) rows.push_back({"training loss", show(bounds.training_loss, 9)});
  rows.push_back({"objective", show(bounds.objective, 9)});
  rows.push_back({"lower bound", show(bounds.lower_bound, 9)});
  rows.push_back({"gap", show(bounds.gap, 3)});
}

Rows describe_fit(const Model& model, std::optional<Index> budget) {
  const ModelParts& parts = model.parts();
  const Report& report = parts.report;
  const bool is_imported = imported_type(model).has_value();
  Rows rows;
  if (!is_imported) add_run(rows, parts, budget);
  add_sizes(rows, parts);
  add_estimates(rows, model);
  if (is_imported || parts.problem.task == Task::transform) return rows;
  add_bounds(rows, {.objective = report.objective,
                    .lower_bound = report.lower_bound,
                    .gap = report.gap,
                    .training_loss = report.training_loss});
  return rows;
}

Json model_json(const Model& model) {
  const ModelParts& parts = model.parts();
  Json json = io::write_report(parts.report);
  json["reason"] = parts.report.reason.empty() ? Json() : Json(parts.report.reason);
  json.update(target_json(task_of(parts.problem), parts.schema, parts.classes));
  json["problem"] = io::write_problem(parts.problem);
  json["training_rows"] = parts.training_rows;
  json["features"] = model.features();
  json["support_vectors"] = count_support_vectors(parts);
  json["cells"] = parts.partition.cells.size();
  json["random_features"] = count_random_features(parts);
  json["outputs"] = model.outputs();
  json["has_probabilities"] = model.has_probabilities();
  json["laplace_scales"] = parts.calibration.laplace_scales;
  json["libsvm_type"] = nullptr;
  if (const std::optional<SvmType> type = imported_type(model)) {
    json["libsvm_type"] = name(*type);
    json["problem"]["loss"]["epsilon"] = nullptr;
    for (const char* unrecorded : {"method", "stop_reason", "rows_used", "iterations", "seconds",
                                   "kernel_evaluations", "training_rows"}) {
      json[unrecorded] = nullptr;
    }
  }
  return json;
}

Rows describe_columns(const Schema& schema) {
  if (schema.columns.empty()) return {};
  Rows rows{{}, {"column", "encoding"}};
  for (const ColumnEncoding& column : schema.columns) {
    std::string encoding = "left out";
    if (column.kind == ColumnEncoding::Kind::category) {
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
    rows.push_back({column.name, encoding});
  }
  return rows;
}

Json label_json(const Schema& schema, const std::vector<double>& classes, Index position) {
  if (!schema.labels.empty()) return schema.labels[position];
  const double label = classes[position];
  return label == std::floor(label) && std::abs(label) < 0x1p53 ? Json(static_cast<Index>(label))
                                                                : Json(label);
}

Json target_json(Task task, const Schema& schema, const std::vector<double>& classes) {
  Json labels;
  for (Index i = 0; i < std::ssize(classes); ++i) labels.push_back(label_json(schema, classes, i));
  return {{"task", task_name(task)},
          {"target", schema.target.empty() ? Json() : Json(schema.target)},
          {"classes", labels}};
}

}  // namespace mercer::cli

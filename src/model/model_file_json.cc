#include "model/model_file_json.h"

#include <fmt/core.h>
#include <mercer/errors.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "io/text.h"
#include "report/wording.h"

namespace mercer::io {
namespace {

constexpr std::array<std::string_view, 6> column_kinds = {"number", "category", "ignored",
                                                          "date",   "time",     "sequence"};
constexpr std::array<std::string_view, 3> cycles = {name(Cycle::day), name(Cycle::week),
                                                    name(Cycle::year)};
constexpr std::array<std::string_view, 3> date_orders = {"dmy", "mdy", "ymd"};
constexpr std::array<std::string_view, 4> tasks = {"classify", "regress", "one_class", "transform"};

Json write_optional(const std::optional<double>& value) {
  return value ? write_real(*value) : Json();
}

std::optional<double> read_optional(const Json& json) {
  return json.is_null() ? std::nullopt : std::optional(read_real(json));
}

/// For a key that a file may lack. Json::value would copy, recursing as deep as the file nests.
const Json& or_null(const Json& json, const char* key) {
  static const Json null;
  return json.contains(key) ? json[key] : null;
}

int read_int(const Json& json) {
  const Index value = read_count(json);
  if (value > std::numeric_limits<int>::max()) throw std::invalid_argument("a number is too large");
  return static_cast<int>(value);
}

/// A whole degree is written without a point.
Json write_degree(double degree) {
  return degree == std::floor(degree) ? Json(static_cast<Index>(degree)) : Json(degree);
}

/// Calls `make` on a name, which it refuses with std::invalid_argument if it does not know it.
template <class Make>
auto read_named(const Json& json, std::string_view what, Make make) {
  const std::string text = read_text(json);
  try {
    return make(text);
  } catch (const std::invalid_argument&) {
    refuse_unknown(what, text);
  }
}

Json write_reals(const std::vector<double>& values) { return write_list(values, write_real); }
std::vector<double> read_real_list(const Json& json) { return read_list(json, read_real); }

Json write_named_kernel(const Kernel& kernel) {
  const KernelParameters values = parameters(kernel);
  return {{"name", name(kernel)},
          {"gamma", write_real(values.gamma)},
          {"coef0", write_real(values.coef0)},
          {"degree", write_degree(values.degree)}};
}

Kernel read_named_kernel(const Json& json) {
  const Kernel kind = read_named(json.at("name"), "kernel",
                                 [](std::string_view text) { return make_kernel(text); });
  return with_parameters(kind, {.gamma = read_real(json.at("gamma")),
                                .coef0 = read_real(json.at("coef0")),
                                .degree = read_real(json.at("degree"))});
}

Json write_factor(const Factor& factor) {
  Json json = write_named_kernel(factor.kernel);
  json["columns"] = factor.columns;
  json["warps"] = write_list(factor.warps, [](const Warp& warp) {
    return Json{{"knots", write_reals(warp.knots)}, {"values", write_reals(warp.values)}};
  });
  json["map"] = write_list(factor.map, write_reals);
  json["gammas"] = write_reals(factor.gammas);
  return json;
}

Factor read_factor(const Json& json) {
  const auto read_warp = [](const Json& warp) {
    return Warp{read_real_list(warp.at("knots")), read_real_list(warp.at("values"))};
  };
  return {read_named_kernel(json), read_list(json.at("columns"), read_count),
          read_list(json.at("warps"), read_warp), read_list(json.at("map"), read_real_list),
          read_real_list(json.at("gammas"))};
}

Json write_kernel(const Kernel& kernel) {
  Json json = write_named_kernel(kernel);
  if (const auto* spectrum = std::get_if<Spectrum>(&kernel)) json["length"] = spectrum->length;
  if (const auto* gapped = std::get_if<GappedKmer>(&kernel)) {
    json.update({{"length", gapped->length},
                 {"informative", gapped->informative},
                 {"mismatches", gapped->mismatches ? Json(*gapped->mismatches) : Json()},
                 {"reverse_complement", gapped->reverse_complement}});
  }
  if (const auto* composite = std::get_if<Composite>(&kernel)) {
    json["factors"] = write_list(composite->factors(), write_factor);
    json["terms"] = write_list(composite->terms(), [](const Term& term) {
      return Json{{"weight", write_real(term.weight)}, {"factors", term.factors}};
    });
  }
  return json;
}

Kernel read_kernel(const Json& json) {
  Kernel kernel = read_named_kernel(json);
  if (std::holds_alternative<Spectrum>(kernel)) return Spectrum{read_count(json.at("length"))};
  if (std::holds_alternative<GappedKmer>(kernel)) {
    const Json& mismatches = json.at("mismatches");
    return GappedKmer{read_count(json.at("length")), read_count(json.at("informative")),
                      mismatches.is_null() ? std::nullopt : std::optional(read_count(mismatches)),
                      json.at("reverse_complement").get<bool>()};
  }
  if (!std::holds_alternative<Composite>(kernel)) return kernel;
  const auto read_term = [](const Json& term) {
    return Term{read_real(term.at("weight")), read_list(term.at("factors"), read_count)};
  };
  return Composite(read_list(json.at("factors"), read_factor),
                   read_list(json.at("terms"), read_term));
}

Json write_loss(const Loss& loss) {
  const auto [epsilon, tau] = parameters(loss);
  return {{"name", name(loss)}, {"epsilon", write_real(epsilon)}, {"tau", write_real(tau)}};
}

Loss read_loss(const Json& json) {
  const Loss kind =
      read_named(json.at("name"), "loss", [](std::string_view text) { return make_loss(text); });
  return make_loss(name(kind), {.epsilon = read_real(json.at("epsilon")),
                                .tau = read_optional(or_null(json, "tau")).value_or(0.5)});
}

/// The value whose name stands at its own place in `names`.
template <class Enum>
std::optional<Enum> read_choice(const Json& json, std::span<const std::string_view> names,
                                std::string_view what) {
  if (json.is_null()) return std::nullopt;
  const std::string text = read_text(json);
  const auto found = std::ranges::find(names, text);
  if (found == names.end()) refuse_unknown(what, text);
  return static_cast<Enum>(found - names.begin());
}

template <class Enum>
Enum read_required_choice(const Json& json, std::span<const std::string_view> names,
                          std::string_view what) {
  if (const std::optional<Enum> value = read_choice<Enum>(json, names, what)) return *value;
  refuse_unknown(what, "null");
}

std::optional<Task> read_task(const Json& json) { return read_choice<Task>(json, tasks, "task"); }

Json write_character(std::optional<char> c) { return c ? write_text(std::string(1, *c)) : Json(); }

std::optional<char> read_character(const Json& json) {
  if (json.is_null()) return std::nullopt;
  const std::string text = read_text(json);
  if (text.size() != 1) throw std::invalid_argument("a mark is not one character");
  return text[0];
}

/// Of a key that a file may lack.
template <class Read>
auto read_any(const Json& json, const char* key, Read read) {
  return json.contains(key) ? read_list(json[key], read) : std::vector<decltype(read(json))>();
}

std::vector<double> read_reals(const Json& json, const char* key) {
  return read_any(json, key, read_real);
}

Json write_column(const ColumnEncoding& column) {
  const auto write_cycle = [](Cycle cycle) { return name(cycle); };
  const std::optional<DateOrder> order = column.date_order;
  return {{"name", write_text(column.name)},
          {"kind", column_kinds.at(static_cast<std::size_t>(column.kind))},
          {"fill", write_optional(column.fill)},
          {"centre", write_real(column.centre)},
          {"scale", write_real(column.scale)},
          {"categories", write_list(column.categories, write_text)},
          {"cycles", write_list(column.cycles, write_cycle)},
          {"decimal_mark", write_character(column.decimal_mark)},
          {"date_order", order ? Json(date_orders.at(static_cast<std::size_t>(*order))) : Json()},
          {"unit", write_text(column.unit)}};
}

ColumnEncoding read_column(const Json& json) {
  const auto read_cycle = [](const Json& name) {
    return read_required_choice<Cycle>(name, cycles, "cycle");
  };
  return {.name = read_text(json.at("name")),
          .kind = read_required_choice<ColumnEncoding::Kind>(json.at("kind"), column_kinds,
                                                             "kind of column"),
          .fill = read_optional(json.at("fill")),
          .centre = read_real(json.at("centre")),
          .scale = read_real(json.at("scale")),
          .categories = read_list(json.at("categories"), read_text),
          .cycles = read_any(json, "cycles", read_cycle),
          .decimal_mark = read_character(or_null(json, "decimal_mark")),
          .date_order =
              read_choice<DateOrder>(or_null(json, "date_order"), date_orders, "order of dates"),
          .unit = json.contains("unit") ? read_text(json["unit"]) : ""};
}

}  // namespace

Json write_problem(const Problem& problem) {
  const auto write_weight = [](const auto& entry) {
    return Json{{"label", write_real(entry.first)}, {"weight", write_real(entry.second)}};
  };
  return {{"kernel", write_kernel(problem.kernel)},
          {"loss", write_loss(problem.loss)},
          {"lambda", write_optional(problem.lambda)},
          {"c", write_optional(problem.c)},
          {"alpha", write_list(problem.alpha, write_real)},
          {"intercept", problem.intercept},
          {"class_weights", write_list(problem.class_weights, write_weight)},
          {"radius", write_optional(problem.radius)},
          {"task", problem.task ? Json(tasks.at(static_cast<std::size_t>(*problem.task))) : Json()},
          {"nu", write_optional(problem.nu)}};
}

Problem read_problem(const Json& json) {
  const auto weights = read_list(json.at("class_weights"), [](const Json& entry) {
    return std::pair(read_real(entry.at("label")), read_real(entry.at("weight")));
  });
  return {.kernel = read_kernel(json.at("kernel")),
          .loss = read_loss(json.at("loss")),
          .lambda = read_optional(json.at("lambda")),
          .c = read_optional(json.at("c")),
          .alpha = read_list(json.at("alpha"), read_real),
          .intercept = json.at("intercept").get<bool>(),
          .class_weights = {weights.begin(), weights.end()},
          .radius = read_optional(or_null(json, "radius")),
          .task = read_task(or_null(json, "task")),
          .nu = read_optional(or_null(json, "nu"))};
}

Json write_validation(const Validation& validation) {
  return {{"metric", write_text(validation.metric)},
          {"error", write_real(validation.error)},
          {"low", write_real(validation.low)},
          {"high", write_real(validation.high)},
          {"rows", validation.rows}};
}

std::optional<Validation> read_validation(const Json& json) {
  if (json.is_null()) return std::nullopt;
  return Validation{read_text(json.at("metric")), read_real(json.at("error")),
                    read_real(json.at("low")), read_real(json.at("high")),
                    read_count(json.at("rows"))};
}

Json write_report(const Report& report) {
  return {{"method", name(report.method)},
          {"kernel_evaluations", report.kernel_evaluations},
          {"seconds", write_real(report.seconds)},
          {"stop_reason", name(report.stop_reason)},
          {"objective", write_optional(report.objective)},
          {"lower_bound", write_optional(report.lower_bound)},
          {"gap", write_optional(report.gap)},
          {"rows_used", report.rows_used},
          {"iterations", report.iterations},
          {"notes", write_list(report.notes, write_text)},
          {"warnings", write_list(report.warnings, write_text)},
          {"reason", write_text(report.reason)},
          {"training_loss", write_optional(report.training_loss)},
          {"dual_objectives", write_list(report.dual_objectives, write_real)},
          {"equivalents", write_list(report.equivalents, write_real)},
          {"is_indefinite", report.is_indefinite},
          {"holds_weights", report.holds_weights},
          {"validation", report.validation ? write_validation(*report.validation) : Json()}};
}

Report read_report(const Json& json) {
  Report report{.method = read_named(json.at("method"), "method", make_method),
                .kernel_evaluations = read_count(json.at("kernel_evaluations")),
                .seconds = read_real(json.at("seconds")),
                .stop_reason = read_named(json.at("stop_reason"), "stop reason", make_stop_reason),
                .objective = read_optional(json.at("objective")),
                .lower_bound = read_optional(json.at("lower_bound")),
                .gap = read_optional(json.at("gap")),
                .rows_used = read_count(json.at("rows_used")),
                .iterations = read_list(json.at("iterations"), read_count),
                .notes = read_list(json.at("notes"), read_text),
                .warnings = read_list(json.at("warnings"), read_text),
                .reason = json.contains("reason") ? read_text(json["reason"]) : "",
                .training_loss = read_optional(or_null(json, "training_loss")),
                .dual_objectives = read_reals(json, "dual_objectives"),
                .equivalents = read_reals(json, "equivalents"),
                .is_indefinite = json.value("is_indefinite", false),
                .holds_weights = json.value("holds_weights", false),
                .validation = read_validation(or_null(json, "validation"))};
  if (!json.contains("is_indefinite")) recover_facts(report);
  return report;
}

Json write_schema(const Schema& schema) {
  return {{"columns", write_list(schema.columns, write_column)},
          {"target", write_text(schema.target)},
          {"labels", write_list(schema.labels, write_text)},
          {"target_centre", write_real(schema.target_centre)},
          {"target_scale", write_real(schema.target_scale)},
          {"weight", write_text(schema.weight)},
          {"layout", write_list(schema.layout, write_text)},
          {"positional", schema.positional},
          {"first_index", schema.first_index ? Json(*schema.first_index) : Json()},
          {"separator", write_character(schema.separator)},
          {"decimal_mark", write_character(schema.decimal_mark)},
          {"missing", write_list(schema.missing, write_text)},
          {"not_missing", write_list(schema.not_missing, write_text)}};
}

Schema read_schema(const Json& json) {
  const Json& first_index = json.at("first_index");
  return {
      .columns = read_list(json.at("columns"), read_column),
      .target = read_text(json.at("target")),
      .labels = read_list(json.at("labels"), read_text),
      .target_centre = read_real(json.at("target_centre")),
      .target_scale = read_real(json.at("target_scale")),
      .weight = read_text(json.at("weight")),
      .layout = read_list(json.at("layout"), read_text),
      .positional = json.at("positional").get<bool>(),
      .first_index = first_index.is_null() ? std::nullopt : std::optional(read_int(first_index)),
      .separator = read_character(or_null(json, "separator")).value_or(','),
      .decimal_mark = read_character(or_null(json, "decimal_mark")),
      .missing = read_any(json, "missing", read_text),
      .not_missing = read_any(json, "not_missing", read_text)};
}

void refuse_unknown(std::string_view what, std::string_view name) {
  throw FileError(fmt::format(
      "the model's {} is {}, which this release does not know; open it with a newer Mercer", what,
      quote(name)));
}

}  // namespace mercer::io

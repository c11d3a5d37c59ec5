// The graph as a whole: its checks, and its outputs for each task.
#include <fmt/core.h>
#include <mercer/encoding.h>
#include <mercer/onnx.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "io/numbers.h"
#include "onnx/arithmetic.h"
#include "onnx/classes.h"
#include "onnx/decision_values.h"
#include "onnx/kernel_values.h"
#include "onnx/table_features.h"
#include "tables/schema_check.h"

namespace mercer::onnx {
namespace {

/// An output, as a matrix for one block of rows. Its port has its shape in the end.
struct Answer {
  Port port;
  Block block;
  /// From the whole batch in that shape, in float64, to what the port takes.
  std::function<Value(const Value&)> finish = [](const Value& all) { return all; };
};

Answer real_answer(const char* name, const char* description, const Value& value, Shape each_row) {
  Index width = 1;
  for (const Index size : each_row) width *= size;
  each_row.insert(each_row.begin(), any_rows);
  return {{name, Type::real, std::move(each_row), description}, {value, width}};
}

OnnxLabels labels_of(const Model& model) {
  const std::vector<double>& classes = model.classes();
  if (model.is_one_class()) return std::vector<Index>{-1, 1};
  if (!model.schema().labels.empty()) return model.schema().labels;
  const bool are_whole = std::ranges::all_of(classes, [](double c) { return c == std::round(c); });
  if (!are_whole || !io::are_exact(classes)) return classes;
  return std::vector<Index>(classes.begin(), classes.end());
}

/// `winners` is a column of positions in `labels`.
Answer label_answer(const OnnxLabels& labels, Index count, const Value& winners) {
  const auto given = std::visit([](const auto& own) { return std::ssize(own); }, labels);
  if (given != count)
    throw std::invalid_argument(fmt::format("there are {} labels for {} classes", given, count));
  Graph& graph = *winners.graph;
  Answer answer = real_answer("label", "The predicted class.", winners, {});
  const auto look_up_in = [&](Type type, const Value& table) {
    answer.port.type = type;
    answer.finish = [table](const Value& all) {
      return op("Gather", {table, cast(all, Type::integer)});
    };
  };
  if (const auto* own = std::get_if<std::vector<bool>>(&labels))
    look_up_in(Type::truth, graph.truths(*own, {count}));
  if (const auto* own = std::get_if<std::vector<Index>>(&labels))
    look_up_in(Type::integer, graph.list(*own));
  if (const auto* own = std::get_if<std::vector<double>>(&labels))
    look_up_in(Type::real, graph.reals(*own, {count}));
  if (const auto* own = std::get_if<std::vector<std::string>>(&labels))
    look_up_in(Type::text, graph.texts(*own, {count}));
  return answer;
}

std::vector<Answer> class_answers(const Model& model, const OnnxOptions& options,
                                  const Value& values) {
  const ModelParts& parts = model.parts();
  const Index count = model.is_one_class() ? 2 : std::ssize(parts.classes);
  std::vector<Answer> answers;
  std::optional<Value> winners;
  if (model.is_one_class()) winners = as_real(above(values, 0));
  if (model.has_probabilities()) {
    const Value probabilities = class_probabilities(parts, values);
    answers.push_back(real_answer(
        "probabilities",
        model.is_one_class() ? "Of a normal row, and of an outlier." : "A column for each class.",
        probabilities, {count}));
    if (parts.insight) winners = first_largest(probabilities);
  }
  if (!parts.insight) {
    const bool by_class = count > 2 && !options.pair_scores;
    const Value scores =
        by_class ? class_scores(count, values) : values * (parts.classes.size() == 2 ? -1 : 1);
    answers.push_back(
        real_answer("scores", "The decision function, as in scikit-learn.", scores,
                    count == 2 ? Shape{} : Shape{by_class ? count : model.outputs()}));
    if (by_class && options.break_ties) winners = first_largest(scores);
  }
  answers.insert(answers.begin(), label_answer(options.labels.value_or(labels_of(model)), count,
                                               winners ? *winners : vote_winners(parts, values)));
  return answers;
}

/// As `error_margins`, which is asked for those of a row whose usual error has the size 1.
Value interval_margins(const Model& model, double coverage, const Value& x) {
  if (!model.parts().insight && model.parts().calibration.laplace_scales.empty()) {
    throw std::invalid_argument(
        "the model has no intervals: only an automatic model has them, or one that the command "
        "trained with --probabilities");
  }
  ModelParts level = model.parts();
  if (level.insight) {
    Expansion& spread = level.insight->spread;
    std::ranges::fill(spread.coefficients, 0);
    std::ranges::fill(spread.intercepts, 0);
  }
  const std::vector<double> zeros(model.features());
  const std::vector<double> margins =
      error_margins(Model(std::move(level)), {zeros, 1, model.features()}, coverage);
  if (!are_finite(margins)) {
    throw std::invalid_argument(fmt::format(
        "too few rows were held out for a finite interval with the coverage {}", coverage));
  }
  const std::optional<Insight>& insight = model.parts().insight;
  if (!insight) return x.graph->row(margins);
  const Value sizes = op("Exp", {expansion_values(insight->spread, model.problem().kernel, x)});
  return sizes * x.graph->row(margins);
}

std::vector<Answer> target_answers(const Model& model, const OnnxOptions& options, const Value& x,
                                   const Value& values) {
  const Index targets = model.outputs();
  Shape shape = targets > 1 || options.target_column ? Shape{targets} : Shape{};
  const Value middles = values * model.schema().target_scale + model.schema().target_centre;
  std::vector answers{real_answer("prediction", "In the target's own units.", middles, shape)};
  if (!options.coverage) return answers;

  const Value margins = interval_margins(model, *options.coverage, x);
  const Value ends = op(
      "Concat", {with_axis(middles - margins, 2), with_axis(middles + margins, 2)}, {{"axis", 2}});
  shape.push_back(2);
  answers.push_back(real_answer("interval", "", reshaped(ends, {-1, 2 * targets}), shape));
  answers.back().port.description = fmt::format(
      "The ends of a range that holds the true target with the probability {}.", *options.coverage);
  return answers;
}

Answer feature_answer(const Model& model, const OnnxOptions& options, const Value& values) {
  Answer answer = real_answer("features", "The transformed rows.", values, {model.outputs()});
  const Index kept =
      std::clamp<Index>(options.features.value_or(model.outputs()), 0, model.outputs());
  answer.port.shape[1] = kept;
  answer.finish = [kept](const Value& all) { return slice(all, 0, kept); };
  return answer;
}

std::vector<Answer> answers_for(const Model& model, const OnnxOptions& options,
                                const Value& cells) {
  cells.graph->note_width(std::max(model.features(), std::ssize(model.schema().columns)));
  const Value x = within_domain(model.problem().kernel,
                                if_finite(encoded_features(model.schema(), cells),
                                          "an input has a number that is missing or infinite"));
  const Value values =
      if_finite(decision_values(model.parts(), x),
                "the kernel has no finite value at a row; is it scaled as in the fit?");
  if (model.problem().task == Task::transform) return {feature_answer(model, options, values)};
  return model.is_classifier() || model.is_one_class() ? class_answers(model, options, values)
                                                       : target_answers(model, options, x, values);
}

/// What a program needs to know to fill the inputs and read the outputs, in JSON.
void add_metadata(Graph& graph, const Model& model, const OnnxOptions& options) {
  using Json = nlohmann::json;
  const auto add = [&](std::string_view key, const Json& value) {
    graph.annotate(key, value.dump(-1, ' ', false, Json::error_handler_t::replace));
  };
  if (model.is_classifier()) {
    std::visit([&](const auto& labels) { add("classes", labels); },
               options.labels.value_or(labels_of(model)));
  }
  Json categories;
  for (const ColumnEncoding& column : model.schema().columns) {
    if (!column.categories.empty()) categories[column.name] = column.categories;
  }
  if (!categories.is_null()) add("categories", categories);
  if (options.coverage) add("coverage", *options.coverage);
}

void check_request(const Model& model, const OnnxOptions& options) {
  check_exportable(model.problem().kernel);
  io::check_schema(model);
  if (model.features() == 0)
    throw std::invalid_argument("an ONNX model needs at least one feature");
  if (options.break_ties && options.pair_scores)
    throw std::invalid_argument("ties are broken by the classes' scores, and not by the pairs'");
  const bool regresses =
      !model.is_classifier() && !model.is_one_class() && model.problem().task != Task::transform;
  if (options.coverage && !regresses)
    throw std::invalid_argument("only a regression has intervals, and this model is not one");
}

}  // namespace
}  // namespace mercer::onnx

namespace mercer {

std::string to_onnx(const Model& model, const OnnxOptions& options) {
  using namespace onnx;
  check_request(model, options);
  Graph graph(input_names(model.schema()));
  const auto [cells, unseen] = declare_inputs(graph, model);
  std::vector<Answer> answers;
  const std::vector<Block> wholes = graph.in_blocks(cells, [&](const Value& block) {
    answers = answers_for(model, options, block);
    std::vector<Block> blocks;
    blocks.reserve(answers.size());
    for (const Answer& answer : answers) blocks.push_back(answer.block);
    return blocks;
  });
  for (std::size_t k = 0; k < answers.size(); ++k) {
    const Answer& answer = answers[k];
    const bool is_matrix = answer.port.shape.size() == 2;
    const Value all = is_matrix ? wholes[k].value : reshaped(wholes[k].value, answer.port.shape);
    graph.output(answer.port, answer.finish(all));
  }
  if (unseen) {
    graph.output({"unseen", Type::integer, {any_rows}, "How many cells matched no category."},
                 cast(reshaped(*unseen, {any_rows}), Type::integer));
  }
  add_metadata(graph, model, options);
  return std::move(graph).finish(
      fmt::format("A kernel machine with the {} kernel.", name(model.problem().kernel)));
}

}  // namespace mercer

#include "onnx/table_features.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "io/numbers.h"
#include "io/text.h"
#include "onnx/arithmetic.h"
#include "onnx/table_inputs.h"
#include "tables/date_values.h"

namespace mercer::onnx {
namespace {

bool is_used(const ColumnEncoding& column) { return column.kind != ColumnEncoding::Kind::ignored; }
bool is_categorical(const ColumnEncoding& column) {
  return column.kind == ColumnEncoding::Kind::category;
}

std::string describe_input(const ColumnEncoding& column) {
  if (takes_text(column)) return "A category, or the empty string if it is missing.";
  if (is_categorical(column)) return "A category, or NaN if it is missing.";
  const std::string what = column.kind == ColumnEncoding::Kind::date ? "Seconds since 1970 in UTC"
                           : column.holds_times()                    ? "Seconds since midnight"
                           : column.unit.empty()                     ? "A number"
                                                                     : "A number of " + column.unit;
  return what + (column.fill ? ", or NaN if it is missing." : ".");
}

/// Numbers that were named as missing values, such as −999, become NaN.
Value with_gaps(const Schema& schema, const ColumnEncoding& column, Value cells) {
  const char mark = column.decimal_mark.value_or('.');
  for (const std::string& text : schema.missing) {
    std::optional<double> number = io::parse_cell(text, mark);
    if (!number) number = io::parse_cell(text, mark == '.' ? ',' : '.');
    if (number) cells = replaced(cells, op("Equal", {cells, cells.graph->number(*number)}), NAN);
  }
  return cells;
}

Value category_positions(const Schema& schema, const ColumnEncoding& column, Value cells) {
  Graph& graph = *cells.graph;
  constexpr double missing = std::numeric_limits<double>::lowest();  // NaN equals nothing.
  const bool is_text = takes_text(column);
  std::vector<std::string> texts;
  std::vector<double> numbers, from_one;
  for (const auto& [text, category] : known_cells(schema, column)) {
    const double number = text.empty() ? missing : io::parse_number(text).value_or(NAN);
    if (!is_text && (std::isnan(number) || std::ranges::count(numbers, number) > 0)) continue;
    texts.push_back(text);
    numbers.push_back(number);
    from_one.push_back(static_cast<double>(category + 1));
  }
  if (is_text) {
    graph.need_opset(19);  // For Equal on strings.
  } else {
    cells = with_gaps(schema, column, cells);
    cells = replaced(cells, is_nan(cells), missing);
  }
  const Index count = std::ssize(texts);
  const auto look_up = [&](const Value& block) -> std::vector<Block> {
    graph.note_width(count);
    const Value known = is_text ? graph.texts(texts, {1, count}) : graph.row(numbers);
    return {{row_sums(as_real(op("Equal", {block, known})) * graph.row(from_one)) + -1, 1}};
  };
  return graph.in_blocks(cells, look_up)[0].value;
}

Value days_of(const ColumnEncoding& column, const Value& seconds) {
  // No date that Mercer reads is so far off, so these are milliseconds or less.
  constexpr double year_10000 = 2.6e11;
  const Value is_far = above(op("Abs", {seconds}), year_10000);
  return unless(is_far, fmt::format("{} must be in seconds", io::quote(column.name)), seconds) /
         seconds_in_day;
}

/// Features of one kind, which are all made at once. Each has its column and up to three numbers.
struct FeatureGroup {
  std::vector<Index> features{}, columns{};
  std::vector<double> first{}, second{}, third{};

  void add(Index feature, Index column, double a, double b = 0, double c = 0) {
    features.push_back(feature);
    columns.push_back(column);
    first.push_back(a);
    second.push_back(b);
    third.push_back(c);
  }
};

}  // namespace

std::vector<std::string> input_names(const Schema& schema) {
  if (!has_column_inputs(schema)) return {matrix_name};
  std::vector<std::string> names;
  for (const ColumnEncoding& column : schema.columns) {
    if (is_used(column)) names.push_back(column.name);
  }
  return names;
}

TableCells declare_inputs(Graph& graph, const Model& model) {
  const Schema& schema = model.schema();
  const Index width = schema.columns.empty() ? model.features() : std::ssize(schema.columns);
  std::optional<Value> matrix;
  if (!has_column_inputs(schema)) {
    matrix = graph.input({matrix_name, Type::real, {any_rows, width}, "The columns of the fit."});
    if (!encodes_columns(schema)) return {*matrix};
  }
  std::vector<Value> cells;
  std::optional<Value> unseen;
  for (Index k = 0; k < width; ++k) {
    const ColumnEncoding& column = schema.columns[k];
    if (!is_used(column)) continue;
    const Type type = takes_text(column) ? Type::text : Type::real;
    const Value given =
        matrix ? slice(*matrix, k, k + 1)
               : graph.input({column.name, type, {any_rows, 1}, describe_input(column)});
    if (!is_categorical(column)) {
      cells.push_back(column.holds_times() ? days_of(column, given)
                                           : with_gaps(schema, column, given));
      continue;
    }
    cells.push_back(category_positions(schema, column, given));
    const Value is_unseen = as_real(below(cells.back(), 0));
    unseen = unseen ? *unseen + is_unseen : is_unseen;
  }
  return {side_by_side(cells), unseen};
}

Value encoded_features(const Schema& schema, const Value& cells) {
  if (!encodes_columns(schema)) return cells;
  FeatureGroup quantities, indicators, sines, cosines;
  Index next = 0;
  for (Index k = 0; const ColumnEncoding& column : schema.columns) {
    if (!is_used(column)) continue;
    for (std::size_t c = 0; c < column.categories.size(); ++c)
      indicators.add(next++, k, static_cast<double>(c));
    if (!is_categorical(column))
      quantities.add(next++, k, column.fill.value_or(NAN), column.centre, column.scale);
    for (const Cycle cycle : column.cycles) {
      sines.add(next++, k, io::days_in(cycle));
      cosines.add(next++, k, io::days_in(cycle));
    }
    ++k;
  }

  Graph& graph = *cells.graph;
  std::vector<Value> made;
  std::vector<Index> places(next);
  Index width = 0;
  const auto make = [&](const FeatureGroup& group, const auto& formula) {
    if (group.features.empty()) return;
    made.push_back(formula(take(cells, group.columns), graph.row(group.first)));
    for (const Index feature : group.features) places[feature] = width++;
  };
  make(quantities, [&](const Value& x, const Value& fills) {
    const Value centred = op("Where", {is_nan(x), fills, x}) - graph.row(quantities.second);
    return centred / graph.row(quantities.third);
  });
  make(indicators, [](const Value& x, const Value& own) { return as_real(op("Equal", {x, own})); });
  const auto phase = [](const Value& days, const Value& periods) {
    return op("Mod", {days, periods}, {{"fmod", 1}}) * (2 * std::numbers::pi) / periods;
  };
  make(sines, [&](const Value& x, const Value& periods) {
    return replaced(op("Sin", {phase(x, periods)}), is_nan(x), 0);
  });
  make(cosines, [&](const Value& x, const Value& periods) {
    return replaced(cosine(phase(x, periods)), is_nan(x), 0);
  });
  return take(side_by_side(made), places);
}

}  // namespace mercer::onnx

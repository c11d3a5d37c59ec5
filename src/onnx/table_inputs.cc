#include "onnx/table_inputs.h"

#include <mercer/encoding.h>
#include <mercer/onnx.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>
#include <stdexcept>

#include "data/matrix_rows.h"
#include "io/numbers.h"
#include "io/text.h"
#include "onnx/kernel_values.h"

namespace mercer::onnx {
namespace {

using Kind = ColumnEncoding::Kind;
using Cells = decltype(OnnxInput::cells);

/// For each of the schema's columns, its numbers, its days, or the positions of its categories. A
/// missing number and an unseen category are NaN, and so is all of a column that is ignored.
///
/// The reader is asked through a model that has the same columns, and does nothing further to them.
std::vector<std::vector<double>> read_cells(Schema schema, const Dataset& data) {
  constexpr double missing = std::numeric_limits<double>::lowest();
  std::vector<std::pair<std::size_t, Index>> sources;  // Each feature's column and category.
  for (std::size_t k = 0; k < schema.columns.size(); ++k) {
    ColumnEncoding& column = schema.columns[k];
    for (Index c = 0; c < std::ssize(column.categories); ++c) sources.emplace_back(k, c);
    if (column.kind == Kind::category || column.kind == Kind::ignored) continue;
    sources.emplace_back(k, -1);
    column.centre = 0;
    column.scale = 1;
    column.cycles.clear();
    if (column.fill) column.fill = missing;
  }
  schema.labels.clear();
  ModelParts reader{{.support_vectors = Matrix(std::vector<double>(), 0, std::ssize(sources)),
                     .intercepts = {0}}};
  reader.problem.loss = Squared{};
  reader.schema = schema;
  const Matrix x = encode(data, Model(std::move(reader))).x;

  std::vector<std::vector<double>> cells;
  cells.reserve(schema.columns.size());
  for (const ColumnEncoding& column : schema.columns)
    cells.emplace_back(x.rows(), column.kind == Kind::number || column.holds_times() ? 0 : NAN);
  for (Index row = 0; row < x.rows(); ++row) {
    for_each_nonzero(x, row, [&](Index feature, double value) {
      const auto [k, category] = sources[feature];
      cells[k][row] = category >= 0      ? static_cast<double>(category)
                      : value == missing ? NAN
                                         : value;
    });
  }
  return cells;
}

/// From what `read_cells` gives to what the graph takes.
Cells as_input(const ColumnEncoding& column, std::vector<double> cells) {
  const std::vector<std::string>& known = column.categories;
  if (takes_text(column)) {
    std::string unseen = "(unseen)";
    while (std::ranges::count(known, unseen, io::fold_case) > 0) unseen += '?';
    std::vector<std::string> texts;
    texts.reserve(cells.size());
    for (const double cell : cells)
      texts.push_back(std::isnan(cell) ? unseen : known[static_cast<Index>(cell)]);
    return texts;
  }
  constexpr double unseen = 0x1p53;  // Beyond any category that is a number.
  for (double& cell : cells) {
    if (column.holds_times()) cell *= seconds_in_day;
    if (column.kind != Kind::category) continue;
    cell =
        std::isnan(cell) ? unseen : io::parse_number(known[static_cast<Index>(cell)]).value_or(NAN);
  }
  return cells;
}

}  // namespace

bool encodes_columns(const Schema& schema) {
  return std::ranges::any_of(schema.columns, [](const ColumnEncoding& column) {
    return column.kind != Kind::number || column.fill || column.centre != 0 || column.scale != 1;
  });
}

bool has_column_inputs(const Schema& schema) {
  return encodes_columns(schema) &&
         (!schema.positional || std::ranges::any_of(schema.columns, takes_text));
}

bool takes_text(const ColumnEncoding& column) {
  return !std::ranges::all_of(column.categories, [](const std::string& text) {
    const std::optional<double> number = io::parse_number(text);
    return text.empty() ||
           (number && std::abs(*number) < 0x1p53 && io::format_number(*number) == text);
  });
}

std::vector<KnownCell> known_cells(const Schema& schema, const ColumnEncoding& column) {
  std::set<std::string> spellings{"", "?", "NA", "N/A", "NaN", "nan", "NULL", "null", "<NA>"};
  spellings.insert(schema.missing.begin(), schema.missing.end());
  for (const std::string& text : column.categories) {
    std::string recased = io::ascii_lowercase(text);
    spellings.insert({text, recased});
    for (std::size_t k = 0; k < recased.size(); ++k) {
      if (recased[k] >= 'a' && recased[k] <= 'z') recased[k] += 'A' - 'a';
      if (k == 0 || k + 1 == recased.size()) spellings.insert(recased);
    }
  }
  const std::vector<std::string> texts(spellings.begin(), spellings.end());
  const Schema alone{
      .columns = {column}, .missing = schema.missing, .not_missing = schema.not_missing};
  const std::vector<double> found =
      read_cells(alone, Dataset(std::vector<Column>{{column.name, texts}}))[0];
  std::vector<KnownCell> known;
  for (std::size_t k = 0; k < texts.size(); ++k) {
    if (!std::isnan(found[k])) known.push_back({texts[k], static_cast<Index>(found[k])});
  }
  return known;
}

}  // namespace mercer::onnx

namespace mercer {

std::vector<OnnxInput> onnx_inputs(const Model& model, const Dataset& data) {
  onnx::check_exportable(model.problem().kernel);
  const Schema& schema = model.schema();
  if (schema.columns.empty())
    throw std::invalid_argument("the model has no columns of a table, so its rows are its input");
  std::vector<std::vector<double>> cells = onnx::read_cells(schema, data);
  const Index width = std::ssize(cells), rows = std::ssize(cells[0]);
  const bool is_matrix = !onnx::has_column_inputs(schema);
  std::vector<double> matrix(is_matrix ? rows * width : 0);
  std::vector<OnnxInput> inputs;
  for (Index k = 0; k < width; ++k) {
    const ColumnEncoding& column = schema.columns[k];
    onnx::Cells own = onnx::as_input(column, std::move(cells[k]));
    if (is_matrix) {
      for (Index row = 0; row < rows; ++row) matrix[row * width + k] = std::get<0>(own)[row];
    } else if (column.kind != ColumnEncoding::Kind::ignored) {
      inputs.push_back({column.name, 1, std::move(own)});
    }
  }
  if (is_matrix) inputs.push_back({onnx::matrix_name, width, std::move(matrix)});
  return inputs;
}

}  // namespace mercer

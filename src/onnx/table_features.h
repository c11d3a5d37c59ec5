/// From a graph's inputs to the model's features, as tables/feature_matrix.h makes them.
#pragma once

#include <mercer/model.h>

#include "onnx/graph.h"

namespace mercer::onnx {

[[nodiscard]] std::vector<std::string> input_names(const Schema& schema);

struct TableCells {
  /// A column for each that the model uses: numbers, days, or positions among its categories. A
  /// missing number is NaN, and an unseen category is −1.
  Value cells;
  std::optional<Value> unseen{};  ///< A column: how many of those each row has.
};

/// Gives the graph its inputs.
[[nodiscard]] TableCells declare_inputs(Graph& graph, const Model& model);

/// For some rows of those cells.
[[nodiscard]] Value encoded_features(const Schema& schema, const Value& cells);

}  // namespace mercer::onnx

/// Models as ONNX graphs, which predict where Mercer is not installed.
///
/// A graph uses only standard operators, works in float64, and takes its rows a block at a time, so
/// that a large batch needs little memory. It stops with an error at a row that Mercer would
/// refuse.
///
/// Inputs   One matrix `X`. But a model that encodes named columns, or any text, has one input of
///          rows × 1 for each column that it uses, under that column's name. Categories are
///          strings, unless all of them are numbers. Dates are seconds since 1970 in UTC, and times
///          of day are seconds since midnight. A missing value is NaN, or the empty string.
/// Outputs  A classifier or a one-class model has `label`, then any `probabilities`, then `scores`
///          (scikit-learn's decision function) unless it is automatic. A regressor has `prediction`
///          in the targets' own units, then any `interval`. A transformer has `features`. A model
///          with categories ends with `unseen`: how many of each row's cells matched none of them.
///          An output gets a trailing underscore if a column has its name.
/// Metadata The keys `classes`, `categories` (by column) and `coverage`, where they apply, in JSON.
#pragma once

#include <mercer/dataset.h>
#include <mercer/model.h>

#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace mercer {

/// What `label` holds for each of a model's classes.
using OnnxLabels = std::variant<std::vector<bool>, std::vector<Index>, std::vector<double>,
                                std::vector<std::string>>;

struct OnnxOptions {
  /// Adds `interval`: each prediction less and plus its `error_margins`, along a last axis.
  std::optional<double> coverage{};
  /// By default they are the schema's texts, or else the classes, as integers if all are whole.
  std::optional<OnnxLabels> labels{};
  bool break_ties = false;     ///< `label` is the class with the highest `one_vs_rest_scores`.
  bool pair_scores = false;    ///< Over two classes' `scores` are their pairs' decision values.
  bool target_column = false;  ///< One target's `prediction` is rows × 1, and not a vector.
  std::optional<Index> features{};  ///< Keep only the first of a transformer's features.
};

/// The bytes of an ONNX file. Throws std::invalid_argument, naming the cause, for a kernel of
/// sequences or of the caller's own, for options that do not suit the model, and for a file that
/// would pass ONNX's limit of 2 GB.
[[nodiscard]] std::string to_onnx(const Model& model, const OnnxOptions& options = {});

/// The values for one of a graph's inputs.
struct OnnxInput {
  std::string name;
  Index columns = 1;
  std::variant<std::vector<double>, std::vector<std::string>> cells{};  ///< Row-major.
};

/// A table as the inputs of that model's graph. The cells are read as `encode` reads them, so dates
/// and categories may have any spelling that Mercer understands. Throws as `encode` does, and
/// std::invalid_argument if the model's schema has no columns.
[[nodiscard]] std::vector<OnnxInput> onnx_inputs(const Model& model, const Dataset& data);

}  // namespace mercer

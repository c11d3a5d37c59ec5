/// What a model's graph takes as inputs, and what Mercer's own reader makes of their cells.
#pragma once

#include <mercer/model.h>

#include <string>
#include <vector>

namespace mercer::onnx {

inline constexpr double seconds_in_day = 86400;
inline constexpr const char* matrix_name = "X";

/// Whether the model's features are other than its columns as they stand.
[[nodiscard]] bool encodes_columns(const Schema& schema);
/// Whether each column that it uses is an input, in place of one matrix.
[[nodiscard]] bool has_column_inputs(const Schema& schema);
/// Whether it is a column of categories, not all of which are numbers.
[[nodiscard]] bool takes_text(const ColumnEncoding& column);

/// A text, and the position of the category that Mercer takes it for.
struct KnownCell {
  std::string text;
  Index category;
};
/// The column's categories, and the usual other spellings of those and of a missing value.
[[nodiscard]] std::vector<KnownCell> known_cells(const Schema& schema,
                                                 const ColumnEncoding& column);

}  // namespace mercer::onnx

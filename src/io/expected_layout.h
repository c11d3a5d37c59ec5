/// Finds the layout of a file of new rows from what a model knows of its columns. A row is a header
/// or data by its own cells, whatever rows come with it.
#pragma once

#include <mercer/dataset.h>

#include <functional>
#include <optional>

#include "io/first_rows.h"
#include "io/table_layout.h"

namespace mercer::io {

/// How one row compares with the model's columns.
struct Likeness {
  bool has_names = false;   ///< It holds all the names that the model needs,
  bool has_a_name = false;  ///< or one of them where its cell cannot be a value.
  Index width = 0;          ///< The cells that the model takes by position; 0 if it cannot.
  Index values = 0;         ///< Of those: numbers, dates and known categories in their columns,
  Index texts = 0;          ///< other text where a number or a date belongs,
  Index unseen = 0;         ///< and categories that the model does not know.

  [[nodiscard]] bool is_data() const { return values > 0 && texts == 0; }
};

}  // namespace mercer::io

struct mercer::ReadOptions::Expected {
  std::optional<DataFormat> format{};  ///< Of the training file,
  std::optional<bool> header{};        ///< and these of the training table.
  char separator = ',';
  bool has_row_names = false;
  bool starts_with_fractions = false;  ///< The first feature of a model from an array had some.
  std::function<io::Likeness(const io::TextRow&)> compare{};
};

namespace mercer::io {

/// Nothing if no row of `preview` is like the model's. `options.expected` must be set.
[[nodiscard]] std::optional<TableLayout> find_expected_layout(std::string_view preview,
                                                              const ReadOptions& options);

}  // namespace mercer::io

/// A whole kernel matrix in memory, in float64.
#pragma once

#include <memory>
#include <vector>

#include "gram/source.h"

namespace mercer {

/// A symmetric matrix, and for each row what the source that computed it said of its rounding.
struct StoredMatrix {
  std::vector<std::vector<double>> kernel_rows;
  std::vector<RowRounding> roundings;
  std::vector<double> magnitudes;

  [[nodiscard]] Index size() const { return std::ssize(kernel_rows); }
  /// Copies the kernel rows from `first` on into the columns of the same numbers.
  void mirror(Index first, Meter& meter);
};

/// The matrix must not change while the source is in use.
[[nodiscard]] std::shared_ptr<const Source> stored_source(
    std::shared_ptr<const StoredMatrix> matrix);

}  // namespace mercer

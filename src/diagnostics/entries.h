/// A kernel's entries as it gives them. The Oracle's memo would copy K(i, j) to K(j, i), and refuse
/// NaN, so a kernel without a formula is asked directly.
#pragma once

#include <mercer/kernels.h>

#include <optional>
#include <vector>

#include "compute/dense_matrix.h"
#include "compute/meter.h"
#include "data/matrix_rows.h"

namespace mercer::diagnostics {

/// The whole kernel matrix of some rows.
struct Square {
  std::vector<Index> rows{};
  DenseMatrix entries{};
  /// An entry may be in error by tolerance·scales[i]·scales[j]. No scale is 0.
  std::vector<double> scales{};
  double tolerance = 0;
  std::vector<double> declared{};  ///< A Custom kernel's own word on the diagonal, or empty.

  [[nodiscard]] Index size() const { return std::ssize(rows); }
};

/// The evaluations that `measure_square` makes.
[[nodiscard]] Index square_cost(const Kernel& kernel, Index rows);
[[nodiscard]] Square measure_square(const MatrixView& x, const Kernel& kernel,
                                    std::vector<Index> rows, std::optional<double> tolerance,
                                    Meter& meter);

/// The least that `measure_diagonal` needs of a budget.
[[nodiscard]] Index diagonal_cost(const Kernel& kernel, Index rows);
/// k(x, x) for every row. A kernel without a formula may give NaN.
[[nodiscard]] std::vector<double> measure_diagonal(const MatrixView& x, const Kernel& kernel,
                                                   Meter& meter);

}  // namespace mercer::diagnostics

/// The kernel between any rows and a fixed set of points: support vectors, centres or directions.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "gram/given_entries.h"
#include "gram/panels.h"

namespace mercer {

/// Safe to use from several threads at once.
class CrossKernel {
 public:
  /// It borrows both. For a precomputed kernel, `points` is one column of training rows' numbers.
  CrossKernel(const Kernel& kernel, const MatrixView& points);

  [[nodiscard]] Index size() const { return points_.rows(); }

  /// out[i][j] = k(row rows[i] of x, point j), in float64. It charges the meter.
  void block(const MatrixView& x, Indices rows, RowPointers<double> out, Meter& meter) const;

  /// k(x, x) for all the rows of x, if the kernel has a formula. It charges the meter.
  [[nodiscard]] std::vector<double> diagonal(const MatrixView& x, Meter& meter) const;

  /// Calls visit(position in `rows`, its kernel row), from several threads at once, holding a few
  /// megabytes of the block at a time.
  void for_each_row(const MatrixView& x, Indices rows, Meter& meter,
                    const std::function<void(Index, std::span<const double>)>& visit) const;

 private:
  MatrixView points_;
  std::optional<GivenEntries> given_;
  std::vector<Index> columns_;
  std::shared_ptr<const Points> prepared_;  ///< The runs point to it, wherever this is moved.
  std::vector<Panels<double>> runs_;
};

}  // namespace mercer

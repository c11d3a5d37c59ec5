/// The linear kernel's matrix X·Xᵀ adds up the columns' squares, so in float64 a large column or
/// offset erases the others. This factor of the columns themselves keeps each to its own precision.
///
/// Problem    An upper triangle R with RᵀR = Σ w_i z_i z_iᵀ + ridge·diag(0, 1, …, 1). With an
///            intercept z = (1, x − the rows' mean). Without one z = (0, x), and R starts with a 1.
/// Method     Householder reflections, on a block of rows at a time. R is exact for columns that
///            are each off by a few ε of their own norm.
/// Cost       2·rows·columns² flops, which count as an evaluation for each row and column.
/// Reference  Golub and Van Loan, Matrix Computations, 4th ed., §5.2.
#pragma once

#include <span>
#include <vector>

#include "compute/dense_matrix.h"
#include "compute/meter.h"
#include "data/matrix_rows.h"

namespace mercer {

/// Of those rows, which have one weight each, or none for ones.
[[nodiscard]] std::vector<double> column_means(const MatrixView& x, Indices rows,
                                               std::span<const double> weights);

class ColumnFactor {
 public:
  /// The weights are as for `column_means`. Throws Interrupted.
  ColumnFactor(const MatrixView& x, Indices rows, std::span<const double> weights,
               bool has_intercept, double ridge, Meter& meter);
  [[nodiscard]] static Index bytes(Index columns);

  /// One more than the columns.
  [[nodiscard]] Index order() const { return triangle_.rows(); }
  [[nodiscard]] Rectangle<const double> triangle() const { return triangle_.all(); }
  /// What z takes from each column.
  [[nodiscard]] const std::vector<double>& shifts() const { return shifts_; }
  /// The norm of R's k-th column.
  [[nodiscard]] double norm(Index k) const;

  /// The z of any row, without its columns beyond the factor's.
  void write_row(const MatrixView& x, Index row, double* z) const;
  /// Replace v by R⁻ᵀ·v, and by R⁻¹·v.
  void solve_lower(double* v) const;
  void solve_upper(double* v) const;
  /// A bound on the relative error that rounding leaves in ‖R·v‖, for any v. It is not below 1, and
  /// may be NaN, if the columns depend on each other and the ridge is too small to matter.
  [[nodiscard]] double relative_error(Meter& meter) const;

 private:
  void absorb(Rectangle<double> columns, Meter& meter);

  Index rows_;
  double level_;  ///< The first element of z.
  std::vector<double> shifts_;
  DenseMatrix triangle_;
};

}  // namespace mercer

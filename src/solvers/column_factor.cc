#include "solvers/column_factor.h"

#include <algorithm>
#include <cmath>

#include "compute/vectors.h"
#include "kernels/rounding.h"

namespace mercer {
namespace {

constexpr Index rows_absorbed_at_once = 256;

}  // namespace

std::vector<double> column_means(const MatrixView& x, Indices rows,
                                 std::span<const double> weights) {
  std::vector<long double> sums(x.columns());
  long double total = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const long double weight = weights.empty() ? 1 : weights[i];
    for_each_nonzero(x, rows[i], [&](Index k, double value) { sums[k] += weight * value; });
    total += weight;
  }
  std::vector<double> means(sums.size());
  std::ranges::transform(sums, means.begin(),
                         [&](long double sum) { return static_cast<double>(sum / total); });
  return means;
}

ColumnFactor::ColumnFactor(const MatrixView& x, Indices rows, std::span<const double> weights,
                           bool has_intercept, double ridge, Meter& meter)
    : rows_(std::ssize(rows)),
      level_(has_intercept && !rows.empty() ? 1 : 0),
      shifts_(level_ > 0 ? column_means(x, rows, weights) : std::vector<double>(x.columns())),
      triangle_(x.columns() + 1, x.columns() + 1) {
  meter.charge(rows_ * x.columns());
  triangle_[0][0] = 1 - level_;
  for (Index k = 1; k < order(); ++k) triangle_[k][k] = std::sqrt(ridge);
  DenseMatrix columns(order(), rows_absorbed_at_once);
  std::vector<double> z(order());
  for (Index first = 0; first < rows_; first += rows_absorbed_at_once) {
    const Index count = std::min(rows_absorbed_at_once, rows_ - first);
    for (Index i = 0; i < count; ++i) {
      write_row(x, rows[first + i], z.data());
      const double root = weights.empty() ? 1 : std::sqrt(weights[first + i]);
      for (Index k = 0; k < order(); ++k) columns[k][i] = root * z[k];
    }
    absorb(columns.all().with_columns(0, count), meter);
  }
}

Index ColumnFactor::bytes(Index columns) {
  return DenseMatrix::bytes(columns + 1, columns + 8 + rows_absorbed_at_once);
}

/// The j-th reflection mixes row j of the triangle with the block, whose column j it clears.
void ColumnFactor::absorb(Rectangle<double> columns, Meter& meter) {
  const Index count = columns.columns;
  for (Index j = 0; j < order(); ++j) {
    meter.check();
    const double* cleared = columns[j];
    const double squares = dot(cleared, cleared, count);
    if (squares == 0) continue;
    double* row = triangle_[j];
    const double length = std::copysign(std::sqrt(row[j] * row[j] + squares), row[j]);
    const double head = row[j] + length;
    row[j] = -length;
    for (Index k = j + 1; k < order(); ++k) {
      const double share = (head * row[k] + dot(cleared, columns[k], count)) / (length * head);
      row[k] -= share * head;
      add_scaled(columns[k], -share, cleared, count);
    }
  }
}

double ColumnFactor::norm(Index k) const {
  double squares = 0;
  for (Index j = 0; j <= k; ++j) squares += triangle_[j][k] * triangle_[j][k];
  return std::sqrt(squares);
}

void ColumnFactor::write_row(const MatrixView& x, Index row, double* z) const {
  z[0] = level_;
  std::ranges::transform(shifts_, z + 1, std::negate());
  for_each_nonzero(x, row, [&](Index k, double value) {
    if (k + 1 < order()) z[k + 1] += value;
  });
}

void ColumnFactor::solve_lower(double* v) const {
  for (Index j = 0; j < order(); ++j) {
    v[j] /= triangle_[j][j];
    if (v[j] != 0) add_scaled(v + j + 1, -v[j], triangle_[j] + j + 1, order() - j - 1);
  }
}

void ColumnFactor::solve_upper(double* v) const {
  for (Index j = order() - 1; j >= 0; --j) {
    v[j] = (v[j] - dot(triangle_[j] + j + 1, v + j + 1, order() - j - 1)) / triangle_[j][j];
  }
}

/// An error δ in column k moves R·v by δ·|v_k|, and |v_k| ≤ ‖R⁻ᵀ·e_k‖·‖R·v‖.
double ColumnFactor::relative_error(Meter& meter) const {
  double condition = 0;
  std::vector<double> unit(order());
  for (Index k = 0; k < order(); ++k) {
    meter.check();
    std::ranges::fill(unit, 0.0);
    unit[k] = norm(k);
    solve_lower(unit.data());
    condition += std::sqrt(dot(unit.data(), unit.data(), order()));
  }
  return 2 * epsilon(Precision::float64) * std::sqrt(static_cast<double>(rows_ + order())) *
         condition;
}

}  // namespace mercer

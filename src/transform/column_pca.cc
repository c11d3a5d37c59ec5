#include "transform/column_pca.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "compute/vectors.h"
#include "gram/linear.h"
#include "solvers/column_factor.h"
#include "solvers/singular_rows.h"

namespace mercer {
namespace {

class ColumnPca {
 public:
  ColumnPca(const Unlabelled& data, const ComponentRule& rule)
      : data_(data),
        rule_(rule),
        rows_(all_indices(data.x().rows())),
        width_(data.x().columns()),
        means_(column_means(data.x(), rows_, {})),
        scatters_(width_),
        floors_(width_) {
    const auto count = static_cast<double>(rows_.size());
    std::vector<double> zeros(width_, count);
    for (const Index row : rows_) {
      for_each_nonzero(data.x(), row, [&](Index k, double value) {
        scatters_[k] += (value - means_[k]) * (value - means_[k]);
        --zeros[k];
      });
    }
    const double unit =
        2 * epsilon(holds_float32(data.x()) ? Precision::float32 : Precision::float64);
    for (Index k = 0; k < width_; ++k) {
      scatters_[k] += zeros[k] * means_[k] * means_[k];
      const double squares = scatters_[k] + count * means_[k] * means_[k];
      trace_ += squares;
      floors_[k] = std::max(rule.zero_share * scatters_[k], unit * unit * squares);
    }
    for (Index k = 0; k < width_; ++k) {
      if (scatters_[k] > floors_[k]) varying_.push_back(scatters_[k]);
    }
    std::ranges::sort(varying_, std::greater());
    wanted_ = std::min({rule.count.value_or(width_), data.limits().rank.value_or(width_),
                        std::ssize(varying_), std::ssize(rows_) - 1});
  }

  /// Whether one of the matrix's eigenvalues has under five digits, or one that is wanted would
  /// have. The k-th of them is at most the scatter of the columns from the k-th largest on.
  [[nodiscard]] bool doubts(std::span<const double> values) const {
    if (wanted_ < 1) return false;
    const double least = varying_[wanted_ - 1];
    if (values.empty()) return true;
    return std::min(least, values.back()) <
           std::max(1e-10 * trace_, 10 * rule_.zero_share * values.front());
  }

  [[nodiscard]] bool is_affordable() const {
    constexpr Index most_work = Index{1} << 32;  // Some tens of seconds of rotations.
    const Index count = std::ssize(rows_);
    const Index height = std::min(count, width_);
    const Index bytes = (count > width_ ? ColumnFactor::bytes(width_) : 0) +
                        2 * DenseMatrix::bytes(height, width_) +
                        4 * DenseMatrix::bytes(wanted_, count);
    return height * height <= most_work / width_ && data_.fits(count, bytes);
  }

  /// Throws Interrupted.
  [[nodiscard]] Components solve() const {
    DenseMatrix axes = root_of_scatter();
    orthogonalise_rows(axes.all(), 1e-6 * rule_.zero_share * varying_.back(), data_.meter());
    const std::vector<std::pair<double, Index>> leading = leading_axes(axes);
    const Index count = std::ssize(leading);
    Components result{.rows = rows_,
                      .vectors = DenseMatrix(count, std::ssize(rows_)),
                      .coefficients = DenseMatrix(count, width_),
                      .is_on_columns = true,
                      .report = {.rows_used = std::ssize(rows_)}};
    for (Index j = 0; j < count; ++j) {
      const auto [value, axis] = leading[j];
      add_scaled(result.coefficients[j], 1 / std::sqrt(value), axes[axis], width_);
      result.values.push_back(value);
      result.intercepts.push_back(-dot(result.coefficients[j], means_.data(), width_));
    }
    data_.meter().charge(count * std::ssize(rows_));
    std::vector<double> centred(width_);
    for (const Index row : rows_) {
      write_centred(row, centred.data());
      for (Index j = 0; j < count; ++j) {
        result.vectors[j][row] =
            dot(result.coefficients[j], centred.data(), width_) / std::sqrt(result.values[j]);
      }
    }
    result.report.notes.emplace_back(
        "The kernel's matrix would lose some components in rounding, so they come from the columns "
        "themselves.");
    return result;
  }

 private:
  void write_centred(Index row, double* out) const {
    std::ranges::transform(means_, out, std::negate());
    for_each_nonzero(data_.x(), row, [&](Index k, double value) { out[k] += value; });
  }

  /// A matrix A of few rows, whose AᵀA is that of the centred rows.
  [[nodiscard]] DenseMatrix root_of_scatter() const {
    const Index count = std::ssize(rows_);
    if (count > width_) {
      const ColumnFactor factor(data_.x(), rows_, {}, true, 0, data_.meter());
      return DenseMatrix(factor.triangle().with_rows(1, width_).with_columns(1, width_));
    }
    data_.meter().charge(count * count);
    DenseMatrix centred(count, width_);
    for (const Index row : rows_) write_centred(row, centred[row]);
    return centred;
  }

  /// The eigenvalue and the row of each that is wanted, falling. One counts as 0 beside the columns
  /// that it is made of, whatever the size of the others.
  [[nodiscard]] std::vector<std::pair<double, Index>> leading_axes(const DenseMatrix& axes) const {
    std::vector<std::pair<double, Index>> leading;
    for (Index j = 0; j < axes.rows(); ++j) {
      const double value = dot(axes[j], axes[j], width_);
      double floor = 0;
      for (Index k = 0; k < width_; ++k) floor += axes[j][k] * axes[j][k] / value * floors_[k];
      if (value > floor) leading.emplace_back(value, j);
    }
    std::ranges::sort(leading, std::greater());
    leading.resize(std::min(std::ssize(leading), wanted_));
    return leading;
  }

  const Unlabelled& data_;
  const ComponentRule& rule_;
  std::vector<Index> rows_;
  Index width_;
  std::vector<double> means_;
  std::vector<double> scatters_;  ///< Each column's sum of squares about its mean.
  std::vector<double> floors_;    ///< How much of that may be only rounding.
  std::vector<double> varying_;   ///< The scatters that are more, falling.
  double trace_ = 0;
  Index wanted_ = 0;
};

}  // namespace

Components recover_small_components(const Unlabelled& data, const ComponentRule& rule,
                                    Components found) {
  Report& report = found.report;
  const bool is_whole = report.method == Method::exact && !is_interruption(report.stop_reason);
  if (!std::holds_alternative<Linear>(data.kernel()) || !suits_primal_weights(data.x()) ||
      (!is_whole && found.values.empty())) {
    return found;
  }
  const ColumnPca pca(data, rule);
  if (!pca.doubts(found.values)) return found;
  try {
    if (is_whole && pca.is_affordable()) return pca.solve();
  } catch (const Interrupted& interruption) {
    report.stop_reason = interruption.reason;
  }
  if (report.stop_reason == StopReason::converged) report.stop_reason = StopReason::precision;
  report.warnings.emplace_back(
      "The smaller components may be lost in rounding, beside a large column or offset, and "
      "finding them from the columns would exceed the limits. Standardise the features.");
  return found;
}

}  // namespace mercer

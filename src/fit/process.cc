#include "fit/process.h"

#include <fmt/core.h>
#include <mercer/errors.h>

#include <algorithm>
#include <cmath>

#include "gram/cross_kernel.h"
#include "gram/oracle.h"
#include "methods/by_columns.h"
#include "model/problem.h"
#include "solvers/preconditioners.h"
#include "training/examples.h"

namespace mercer {
namespace {

constexpr Index process_batch = 256;

void check_room(Index needed, Index rows, Index limit) {
  if (needed <= limit) return;
  throw MemoryLimitError(
      fmt::format("a predictive deviation from {} rows needs {}M, but the limit is {}M", rows,
                  ceil_div(needed, 1 << 20), limit >> 20));
}

Index bytes_to_factor(Index rows) {
  return Cholesky::bytes(rows) + 8 * (process_batch + 8) * (rows + dense_block);
}

/// Wide enough for Cholesky::solve_lower.
DenseMatrix in_whole_blocks(Index rows, Index columns) {
  return {rows, round_up(columns, dense_block)};
}

Tile<double> as_tile(DenseMatrix& matrix) {
  return {matrix[0], matrix.rows(), matrix.all().stride};
}

}  // namespace

void check_process(const Problem& problem) {
  if (!std::holds_alternative<Squared>(problem.loss) || problem.radius) {
    throw std::invalid_argument("a predictive deviation needs the squared loss and no radius");
  }
  if (std::holds_alternative<Precomputed>(problem.kernel)) {
    throw std::invalid_argument(
        "a predictive deviation needs k(x, x), which a precomputed kernel does not give");
  }
}

Process::Process(const MatrixView& x, std::span<const double> weights, const Problem& problem,
                 bool merges, const Means& means)
    : has_intercept_(problem.intercept) {
  Problem first = problem;
  first.task = Task::regress;
  first.alpha.resize(std::min<std::size_t>(1, first.alpha.size()));
  const std::vector<double> zeros(x.rows());
  const TrainingSet set(x, {zeros, weights}, first);
  const Examples examples(set, {.rows = set.weighted_rows(), .merges = merges});
  const Subproblem own = examples.output(0).problem;
  alpha_ = 1 / (2 * own.c);
  rows_ = to_double(examples.size());
  if (merges && strains_dual_ridge(set) && ColumnFactor::bytes(x.columns()) <= means.memory_bytes) {
    columns_.emplace(x, examples.rows(), own.weights, has_intercept_, alpha_, means.meter);
    if (columns_->relative_error(means.meter) < 0.01) return;
    columns_.reset();
  }
  check_room(bytes_to_factor(examples.size()), examples.size(), means.memory_bytes);
  std::vector<double> noise(own.weights.begin(), own.weights.end());
  for (double& value : noise) value = alpha_ / value;
  factor(problem.kernel, x, examples.rows(), std::move(noise), means);
  ones_.assign(examples.size(), 1);
  lower_.solve_lower(ones_.data());
}

Process::Process(const TrainingSet& set, const Expansion& model, double alpha, const Means& means)
    : has_intercept_(set.problem().intercept),
      alpha_(std::max(alpha, 1e-300)),
      rows_(to_double(set.total_weighted())),
      misfits_(set.outputs()) {
  const Kernel& kernel = set.problem().kernel;
  const Index rank = model.support_vectors.rows();
  check_room(3 * bytes_to_factor(rank), rank, means.memory_bytes);
  factor(kernel, model.support_vectors, all_indices(rank), std::vector<double>(rank),
         {means.memory_bytes, means.meter});
  const auto check = [&] { means.meter.check(); };
  const Index order = rank + (has_intercept_ ? 1 : 0);
  Cholesky& precision = precision_.emplace(order);
  for (Index first = 0; first < set.total_weighted(); first += process_batch) {
    const Indices rows = Indices(set.weighted_rows())
                             .subspan(first, std::min(process_batch, set.total_weighted() - first));
    std::vector<double> weights(rows.size());
    DenseMatrix found =
        features(kernel, set.x(), rows, means.meter, [&](Index k, std::span<const double> entries) {
          weights[k] = set.weight(rows[k]) / alpha_;
          for (Index t = 0; t < set.outputs(); ++t) {
            const double error = set.targets(rows[k])[t] - model.intercepts[t] -
                                 dot(entries.data(), &model.coefficients[t * rank], rank);
            misfits_[t] += weights[k] * error * error;
          }
        });
    for (Index k = 0; k < found.rows(); ++k) found[k][rank] = 1;
    precision.add_outer_products<double>(
        row_pointers<const double>(found[0], found.rows(), found.all().stride), order,
        weights.data(), check);
  }
  for (Index j = 0; j < rank; ++j) {
    double& diagonal = precision.rows()[j][j];
    diagonal += 1 + 4 * to_double(order) * epsilon(Precision::float64) * diagonal;
  }
  precision.factor(check);
}

void Process::factor(const Kernel& kernel, const MatrixView& x, std::vector<Index> rows,
                     std::vector<double> noise, const Means& means) {
  points_ = take_rows(x, rows);
  const Oracle oracle(x, kernel, means.memo != nullptr ? means.memory_bytes : 1 << 20, means.memo);
  Gram gram = oracle.gram(std::move(rows), means.meter);
  const double rounding = 4 * static_cast<double>(gram.size()) * epsilon(Precision::float64);
  for (Index i = 0; i < gram.size(); ++i)
    noise[i] = std::max({noise[i], rounding * std::abs(gram.diagonal()[i]), 1e-300});
  lower_ = factor_whole(gram, noise);
  if (!oracle.is_semidefinite() || !lower_.is_definite()) {
    throw std::invalid_argument(
        "the kernel is not positive semi-definite, so there is no predictive deviation");
  }
}

/// v for each row, with room for one more element.
DenseMatrix Process::features(const Kernel& kernel, const MatrixView& x, Indices rows, Meter& meter,
                              const Visitor& visit) const {
  const Index size = lower_.order();
  DenseMatrix block = in_whole_blocks(std::ssize(rows), size + 1);
  if (size == 0) return block;
  CrossKernel(kernel, points_)
      .block(x, rows, row_pointers(block[0], block.rows(), block.all().stride), meter);
  for (Index k = 0; visit && k < block.rows(); ++k)
    visit(k, {block[k], static_cast<std::size_t>(size)});
  lower_.solve_lower(as_tile(block), [&] { meter.check(); });
  return block;
}

/// t for each row.
DenseMatrix Process::doubts(const DenseMatrix& features, const MatrixView& x, Indices rows,
                            Meter& meter) const {
  const Index size = lower_.order();
  if (precision_) {
    DenseMatrix own(features.all());
    for (Index k = 0; has_intercept_ && k < own.rows(); ++k) own[k][size] = 1;
    precision_->solve_lower(as_tile(own), [&] { meter.check(); });
    return DenseMatrix(own.all().with_columns(0, precision_->order()));
  }
  DenseMatrix own(features.rows(), columns_ ? columns_->order() : 1);
  for (Index k = 0; k < own.rows(); ++k) {
    meter.check();
    if (columns_) {
      columns_->write_row(x, rows[k], own[k]);
      columns_->solve_lower(own[k]);
      for (Index f = 0; f < own.columns(); ++f) own[k][f] *= std::sqrt(alpha_);
    } else if (has_intercept_) {
      own[k][0] = (1 - dot(ones_.data(), features[k], size)) /
                  std::sqrt(dot(ones_.data(), ones_.data(), size));
    }
  }
  return own;
}

std::vector<double> Process::spread(const Kernel& kernel, const MatrixView& x, Indices rows,
                                    bool covariances, const Means& means,
                                    const Visitor& visit) const {
  const Index count = std::ssize(rows);
  const Index size = lower_.order();
  Meter& meter = means.meter;
  const Oracle own(x, kernel, 1 << 20);
  Gram prior = own.gram({rows.begin(), rows.end()}, meter);
  if (covariances) {
    check_room(8 * count * (2 * count + 3 * size), count, means.memory_bytes);
    const auto check = [&] { meter.check(); };
    const DenseMatrix v = features(kernel, x, rows, meter, visit);
    const DenseMatrix t = doubts(v, x, rows, meter);
    DenseMatrix square = in_whole_blocks(count, count);
    if (!columns_)
      prior.lower_triangle<double>(row_pointers(square[0], count, square.all().stride));
    const Rectangle<double> sums = square.all().with_columns(0, count);
    add_product(sums, v.all().with_columns(0, size), {v.all().with_columns(0, size), true, -1},
                check);
    add_product(sums, t.all(), {t.all(), true}, check);
    std::vector<double> result(count * count);
    for (Index i = 0; i < count; ++i) {
      for (Index j = 0; j < i; ++j) result[i * count + j] = result[j * count + i] = square[i][j];
      result[i * count + i] = std::max(0.0, square[i][i]);
    }
    return result;
  }
  std::vector<double> result = columns_ ? std::vector<double>(count) : prior.diagonal();
  for (Index first = 0; first < count; first += process_batch) {
    const Indices some = rows.subspan(first, std::min(process_batch, count - first));
    const DenseMatrix v =
        features(kernel, x, some, meter, [&](Index k, std::span<const double> entries) {
          if (visit) visit(first + k, entries);
        });
    const DenseMatrix t = doubts(v, x, some, meter);
    for (Index k = 0; k < v.rows(); ++k) {
      double& variance = result[first + k];
      variance = std::max(0.0, variance - dot(v[k], v[k], size)) + dot(t[k], t[k], t.columns());
      if (!columns_) continue;
      // Nothing is known along a column that training never had.
      for_each_nonzero(x, some[k], [&](Index column, double value) {
        variance += column + 1 < t.columns() ? 0 : value * value;
      });
    }
  }
  return result;
}

/// yᵀA⁻¹y is ‖Lᵀa‖² on the points, and through landmarks that and the misfit.
double Process::squared_amplitude(std::span<const double> coefficients, Index target) const {
  std::vector<double> turned(lower_.order());
  for (Index i = 0; i < lower_.order(); ++i)
    add_scaled(turned.data(), coefficients[i], lower_.row(i), i + 1);
  return (dot(turned.data(), turned.data(), lower_.order()) + (precision_ ? misfits_[target] : 0)) /
         std::max(1.0, rows_ - (has_intercept_ ? 1 : 0));
}

}  // namespace mercer

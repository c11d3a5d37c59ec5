#include "tune/ridge_path.h"

#include <cmath>
#include <numbers>
#include <numeric>

#include "compute/dense.h"
#include "compute/parallel.h"
#include "compute/symmetric_eigen.h"

namespace mercer::tuning {

RidgePath::RidgePath(DenseMatrix square, std::vector<double> weights, DenseMatrix targets,
                     bool has_intercept, Meter& meter)
    : weights_(std::move(weights)),
      has_intercept_(has_intercept),
      check_([&meter] { meter.check(); }),
      means_(targets.rows()),
      ones_(weights_.size()) {
  const Index size = square.rows();
  std::vector<double> roots(size);
  for (Index i = 0; i < size; ++i) {
    roots[i] = std::sqrt(weights_[i]);
    for (Index j = 0; j <= i; ++j) square[i][j] *= roots[i] * roots[j];
  }
  const SymmetricEigen eigen(std::move(square), check_);
  values_ = eigen.values();
  vectors_ = eigen.vectors(size);
  for (Index k = 0; k < size; ++k) {
    std::transform(roots.begin(), roots.end(), vectors_[k], vectors_[k], std::multiplies());
    if (has_intercept) ones_[k] = std::reduce(vectors_[k], vectors_[k] + size);
  }
  for (Index t = 0; has_intercept && t < targets.rows(); ++t) {
    means_[t] = std::reduce(targets[t], targets[t] + size) / to_double(size);
    for (Index i = 0; i < size; ++i) targets[t][i] -= means_[t];
  }
  targets_ = product_of(targets.all(), {vectors_.all(), true}, check_);
}

Index RidgePath::bytes(Index rows, Index targets) {
  return SymmetricEigen::bytes(rows) + DenseMatrix::bytes(2 * rows + 5 * targets, rows);
}

bool RidgePath::can_solve(double alpha) const {
  return values_.back() + alpha > 64 * epsilon(Precision::float64) * values_.front();
}

RidgePath::Solution RidgePath::solve(double alpha) const {
  const Index size = std::ssize(values_);
  Solution found{values_, ones_, 1, DenseMatrix(targets_.rows(), size),
                 std::vector<double>(targets_.rows())};
  for (Index k = 0; k < size; ++k) found.level[k] *= found.inverse[k] = 1 / (values_[k] + alpha);
  if (has_intercept_) found.total = dot(found.level.data(), ones_.data(), size);
  parallel_for(targets_.rows(), grain_for(size), [&](Index begin, Index end) {
    for (Index t = begin; t < end; ++t) {
      const double b = found.intercepts[t] =
          dot(found.level.data(), targets_[t], size) / found.total;
      const double* own = targets_[t];
      double* out = found.turned[t];
      for (Index k = 0; k < size; ++k) out[k] = (own[k] - b * ones_[k]) * found.inverse[k];
    }
  });
  return found;
}

/// As in leave_one_out.cc, that is a row's coefficient over its element of G's diagonal.
DenseMatrix RidgePath::left_out_errors(double alpha) const {
  const Index size = std::ssize(values_);
  const Solution found = solve(alpha);
  std::vector<double> diagonal(size);
  std::vector<double> level(size);
  for (Index k = 0; k < size; ++k) {
    const double* vector = vectors_[k];
    add_scaled(level.data(), found.level[k], vector, size);
    for (Index i = 0; i < size; ++i) diagonal[i] += found.inverse[k] * vector[i] * vector[i];
  }
  for (Index i = 0; i < size; ++i)
    diagonal[i] = 1 / (diagonal[i] - level[i] * level[i] / found.total);
  DenseMatrix errors = product_of(found.turned.all(), {vectors_.all()}, check_);
  for (Index t = 0; t < errors.rows(); ++t)
    std::transform(diagonal.begin(), diagonal.end(), errors[t], errors[t], std::multiplies());
  return errors;
}

DenseMatrix RidgePath::turned(const DenseMatrix& entries) const {
  return product_of(vectors_.all(), {entries.all(), true}, check_);
}

DenseMatrix RidgePath::predictions(const DenseMatrix& turned_entries, double alpha) const {
  const Solution found = solve(alpha);
  DenseMatrix values = product_of(found.turned.all(), {turned_entries.all()}, check_);
  for (Index t = 0; t < values.rows(); ++t) {
    for (Index i = 0; i < values.columns(); ++i) values[t][i] += means_[t] + found.intercepts[t];
  }
  return values;
}

std::vector<double> RidgePath::likelihoods(double alpha) const {
  const Index size = std::ssize(values_);
  const Solution found = solve(alpha);
  const double freedom = to_double(size - (has_intercept_ ? 1 : 0));
  double log_determinant = std::log(found.total);
  for (Index k = 0; k < size; ++k) log_determinant -= std::log(found.inverse[k] * weights_[k]);
  std::vector<double> scores(targets_.rows());
  for (Index t = 0; t < targets_.rows(); ++t) {
    const double squared_amplitude =
        std::max(1e-300, dot(found.turned[t], targets_[t], size) / freedom);
    scores[t] =
        -(freedom * (std::log(2 * std::numbers::pi * squared_amplitude) + 1) + log_determinant) /
        2 / to_double(size);
  }
  return scores;
}

}  // namespace mercer::tuning

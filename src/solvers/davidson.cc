#include "solvers/davidson.h"

#include <algorithm>
#include <cmath>

#include "compute/dense.h"
#include "compute/symmetric_eigen.h"
#include "gram/many_products.h"

namespace mercer {
namespace {

class Subspace {
 public:
  Subspace(Gram& gram, Index capacity)
      : gram_(gram),
        basis_(capacity, gram.size()),
        images_(capacity, gram.size()),
        projection_(capacity, capacity) {}

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] Index room() const { return basis_.rows() - size_; }

  /// Returns false if the directions add nothing.
  bool extend(Rectangle<double> directions) {
    const Index added = orthonormalise(directions, used(basis_), true, gram_.meter());
    if (added == 0) return false;
    const Rectangle<double> fresh = directions.with_rows(0, added);
    const ManyProducts products = multiply_many(gram_, fresh);
    rounding_ = eigenvalue_rounding(products.mass);
    copy_rows(fresh, basis_.all().with_rows(size_, added));
    copy_rows(products.values.all(), images_.all().with_rows(size_, added));
    size_ += added;
    copy_rows(product_of(products.values.all(), {used(basis_), true}, check_).all(),
              projection_.all().with_rows(size_ - added, added));
    const Rectangle<double> square = projection_.all().with_rows(0, size_).with_columns(0, size_);
    const SymmetricEigen eigen(DenseMatrix(square), check_);
    values_ = eigen.values();
    mixtures_ = eigen.vectors(std::min(size_, basis_.rows() / 2));
    return true;
  }

  /// The best `count` pairs, and their residuals.
  [[nodiscard]] std::pair<Eigenpairs, DenseMatrix> best(Index count) const {
    const Rectangle<const double> mixtures = mixtures_.all().with_rows(0, count);
    DenseMatrix residuals = product_of(mixtures, {used(images_)}, check_);
    Eigenpairs pairs{.values = {values_.begin(), values_.begin() + count},
                     .vectors = product_of(mixtures, {used(basis_)}, check_),
                     .levels = centre_rows(residuals.all()),
                     .rounding = rounding_};
    for (Index j = 0; j < count; ++j) {
      add_scaled(residuals[j], -values_[j], pairs.vectors[j], gram_.size());
    }
    return {std::move(pairs), std::move(residuals)};
  }

  /// No residual can be relied on to fall below this.
  [[nodiscard]] double least_residual() const {
    const double norm = std::max(values_.front(), -values_.back());
    return 4 * rounding_ + 128 * epsilon(Precision::float64) * norm;
  }

  void keep_leading_half() {
    for (DenseMatrix* rows : {&basis_, &images_}) {
      copy_rows(product_of(mixtures_.all(), {used(*rows)}, check_).all(), rows->all());
    }
    size_ = mixtures_.rows();
    for (Index j = 0; j < size_; ++j) {
      std::fill_n(projection_[j], j, 0.0);
      projection_[j][j] = values_[j];
    }
  }

 private:
  [[nodiscard]] Rectangle<const double> used(const DenseMatrix& rows) const {
    return rows.all().with_rows(0, size_);
  }

  Gram& gram_;
  std::function<void()> check_ = [&gram = gram_] { gram.meter().check(); };
  Index size_ = 0;
  DenseMatrix basis_;       ///< V: orthonormal rows, orthogonal to the constant.
  DenseMatrix images_;      ///< V·K.
  DenseMatrix projection_;  ///< The lower triangle of V·K·Vᵀ.
  std::vector<double> values_;
  DenseMatrix mixtures_;  ///< The projection's leading eigenvectors.
  double rounding_ = 0;
};

/// Moves the residuals that are still too large to the top, and returns their pairs' numbers.
std::vector<Index> unsettled(const Eigenpairs& pairs, Rectangle<double> residuals, double tolerance,
                             double least) {
  std::vector<Index> open;
  for (Index j = 0; j < residuals.rows; ++j) {
    const double allowed = tolerance * std::abs(pairs.values[j]) + least;
    double squares = 0;
    for (const double r : std::span(residuals[j], residuals.columns)) {
      squares += r == 0 ? 0 : (r / allowed) * (r / allowed);
    }
    if (squares <= 1) continue;
    if (std::ssize(open) < j)
      std::copy_n(residuals[j], residuals.columns, residuals[std::ssize(open)]);
    open.push_back(j);
  }
  return open;
}

}  // namespace

Index davidson_block(Index count) { return round_up(count + 8, DenseMatrix::padding); }

Index davidson_bytes(Index size, Index count) {
  const Index block = davidson_block(count);
  const Index capacity = davidson_blocks * block;
  return DenseMatrix::bytes(2 * capacity + capacity / 2 + 4 * block, size) +
         many_products_bytes(size, block) + SymmetricEigen::bytes(capacity) +
         2 * DenseMatrix::bytes(capacity, capacity);
}

Eigenpairs davidson_eigenpairs(Gram& gram, DenseMatrix start, const DavidsonSettings& settings) {
  const Index block = start.rows();
  Subspace subspace(gram, davidson_blocks * block);
  Eigenpairs pairs;
  DenseMatrix directions = std::move(start);
  Index count = block;
  try {
    for (Index passes = 1, restarts = 0;; ++passes) {
      pairs.stop = StopReason::precision;
      if (!subspace.extend(directions.all().with_rows(0, count))) break;
      std::tie(pairs, directions) = subspace.best(std::min(block, subspace.size()));
      pairs.iterations = passes;
      const std::vector<Index> open =
          unsettled(pairs, directions.all(), settings.tolerance, subspace.least_residual());
      if (open.empty() || open.front() >= settings.count) break;

      count = std::ssize(open);
      if (subspace.room() < count) {
        pairs.stop = StopReason::iteration_limit;
        if (++restarts >= settings.max_restarts) break;
        subspace.keep_leading_half();
      }
      if (settings.precondition) {
        settings.precondition(directions.all().with_rows(0, count), gather(pairs.values, open));
      }
    }
  } catch (const Interrupted& interruption) {
    if (pairs.values.empty()) throw;
    pairs.stop = interruption.reason;
  }
  const Index kept = std::min(settings.count, std::ssize(pairs.values));
  pairs.values.resize(kept);
  pairs.levels.resize(kept);
  pairs.vectors = DenseMatrix(pairs.vectors.all().with_rows(0, kept));
  return pairs;
}

}  // namespace mercer

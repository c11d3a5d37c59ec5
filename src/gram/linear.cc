#include "gram/linear.h"

#include "compute/parallel.h"
#include "compute/vectors.h"
#include "data/row_algebra.h"

namespace mercer {

void PrimalWeights::add(const MatrixView& x, Index row, double factor) {
  if (factor == 0) return;
  const auto add_dense = [&]<class T>(const DenseRows<T>* dense) {
    if (dense == nullptr) return;
    mass_ +=
        vector_routines<T>().add_compensated(weights_.data(), errors_.data(), factor,
                                             dense->values.data() + row * x.columns(), x.columns());
  };
  add_dense(std::get_if<DenseRows<double>>(&x.storage()));
  add_dense(std::get_if<DenseRows<float>>(&x.storage()));
  if (!x.is_sparse()) return;
  for_each_nonzero(x, row, [&](Index column, double value) {
    const double term = factor * value;
    const double sum = weights_[column] + term;
    const double taken = sum - weights_[column];
    errors_[column] += (weights_[column] - (sum - taken)) + (term - taken);
    weights_[column] = sum;
    mass_ += term * term;
  });
}

void PrimalWeights::finish() {
  add_scaled(weights_.data(), 1, errors_.data(), std::ssize(weights_));
  errors_ = std::vector<double>();
}

double PrimalWeights::dot(const MatrixView& x, Index row) const {
  const Index width = std::ssize(weights_);
  const auto sum_over = [&](const auto& rows) {
    if constexpr (requires { rows.offsets; }) {
      double sum = 0;
      for (Index e = rows.offsets[row]; e < rows.offsets[row + 1] && rows.indices[e] < width; ++e) {
        sum += weights_[rows.indices[e]] * rows.values[e];
      }
      return sum;
    } else {
      return mercer::dot(rows.values.data() + row * width, weights_.data(), width);
    }
  };
  return std::visit(sum_over, x.storage());
}

bool suits_primal_weights(const MatrixView& x) {
  return x.columns() <= x.rows() * (stored_per_row(x) + 1);
}

void set_linear_weights(Expansion& expansion, std::span<const double> weights,
                        const MatrixView& like) {
  const Index outputs = std::ssize(expansion.intercepts);
  RowBuilder vectors(like);
  vectors.append({weights, outputs, like.columns()}, all_indices(outputs));
  expansion.support_vectors = std::move(vectors).finish();
  expansion.support.assign(outputs, -1);
  expansion.class_sizes.clear();
  expansion.coefficients.assign(outputs * outputs, 0);
  for (Index k = 0; k < outputs; ++k) expansion.coefficients[k * outputs + k] = 1;
}

void add_linear_products(const MatrixView& x, Indices rows, Indices columns, ProductArrays arrays) {
  parallel_for(arrays.count, 1, [&](Index r, Index) {
    PrimalWeights weights(x.columns());
    for (std::size_t j = 0; j < columns.size(); ++j) {
      weights.add(x, columns[j], arrays.vectors[r * columns.size() + j]);
    }
    weights.finish();
    double* sums = arrays.sums + r * std::ssize(rows);
    parallel_for(std::ssize(rows), grain_for(stored_per_row(x)), [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) sums[i] += weights.dot(x, rows[i]);
    });
  });
}

}  // namespace mercer

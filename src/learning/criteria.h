/// How well ridge regression does on a batch of rows, and the derivative of that in its matrix.
#pragma once

#include <mercer/learning.h>

#include <functional>
#include <vector>

#include "compute/dense_matrix.h"

namespace mercer::learning {

struct Batch {
  std::vector<Index> rows;
  DenseMatrix targets;          ///< A row for each target, and a column for each of the rows.
  std::vector<double> weights;  ///< A row's noise has the variance alpha over its weight.
  Index scored = 0;  ///< Only the first so many rows are left out in turn. The others only predict.
};

struct Judgement {
  double loss = 0;       ///< For each row. It is NaN if the matrix is not positive definite.
  DenseMatrix by_entry;  ///< ∂loss/∂K, which is symmetric.
  double by_alpha = 0;
};

/// In about 5n³ flops. `check` may throw.
[[nodiscard]] Judgement judge(Criterion criterion, const DenseMatrix& kernel, double alpha,
                              const Batch& batch, const std::function<void()>& check);

}  // namespace mercer::learning

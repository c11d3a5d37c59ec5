/// K times dozens of vectors at once, in float64. Each block below the diagonal is computed once
/// and multiplied as a matrix on both sides, so the operator is exactly symmetric.
#pragma once

#include "compute/dense_matrix.h"
#include "gram/gram.h"

namespace mercer {

struct ManyProducts {
  DenseMatrix values;  ///< A row for each vector.
  double mass;         ///< About the sum of the sizes of each row's largest entry.
};

/// The operator must not be caching columns. Throws Interrupted, or std::overflow_error.
[[nodiscard]] ManyProducts multiply_many(Gram& gram, Rectangle<const double> vectors);

/// The whole matrix, for one triangle's evaluations.
[[nodiscard]] DenseMatrix whole_matrix(Gram& gram);

/// The evaluations and the memory that it takes at most.
[[nodiscard]] Index many_products_cost(Index size);
[[nodiscard]] Index many_products_bytes(Index size, Index vectors);

}  // namespace mercer

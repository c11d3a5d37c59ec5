/// The sums over the columns that kernels are made of, between a graph's rows and a model's
/// vectors.
#pragma once

#include "onnx/graph.h"

namespace mercer::onnx {

/// What one column adds.
enum class Summand {
  product,          ///< x·z
  minimum,          ///< min(x, z), for x, z ≥ 0.
  square,           ///< (x − z)², accurate beside its own size, so that its root is too.
  expanded_square,  ///< The same by a matrix product, where that is accurate beside `unit`².
  absolute,         ///< |x − z|
  chi_squared,      ///< (x − z)²/(x + z), for x, z ≥ 0.
};

/// rows × z.rows() sums. `unit` is the size of a difference that changes the kernel.
[[nodiscard]] Value column_sums(Summand summand, const Value& x, const MatrixView& z,
                                double unit = 1);

}  // namespace mercer::onnx

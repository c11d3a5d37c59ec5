/// A kernel's values in a graph, from its Formula (kernels/formula.h).
#pragma once

#include <mercer/model.h>

#include "onnx/graph.h"

namespace mercer::onnx {

/// Throws std::invalid_argument, naming the kernel, unless a graph can compute it.
void check_exportable(const Kernel& kernel);

/// rows × support vectors, of which there is at least one.
[[nodiscard]] Value kernel_values(const Kernel& kernel, const Value& x, const Expansion& expansion);

/// x, once it is known that the kernel is defined on it.
[[nodiscard]] Value within_domain(const Kernel& kernel, const Value& x);

}  // namespace mercer::onnx

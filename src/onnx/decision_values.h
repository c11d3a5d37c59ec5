/// A model's outputs in a graph: those of its expansion, its cells and its random features.
#pragma once

#include <mercer/model.h>

#include "onnx/graph.h"

namespace mercer::onnx {

/// rows × outputs, with the intercepts. x is finite.
[[nodiscard]] Value decision_values(const ModelParts& parts, const Value& x);
/// The same for one expansion.
[[nodiscard]] Value expansion_values(const Expansion& expansion, const Kernel& kernel,
                                     const Value& x);

}  // namespace mercer::onnx

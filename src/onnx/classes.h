/// From the decision values of the pairs of classes to votes, scores and probabilities, in a graph.
#pragma once

#include <mercer/model.h>

#include "onnx/graph.h"

namespace mercer::onnx {

/// A column of positions in the model's classes, as ClassOrder::winner gives them.
[[nodiscard]] Value vote_winners(const ModelParts& parts, const Value& pairs);
/// A column with the place of each row's first largest entry.
[[nodiscard]] Value first_largest(const Value& scores);

/// As `one_vs_rest_scores`.
[[nodiscard]] Value class_scores(Index classes, const Value& pairs);

/// As Coupling::write, for a classifier or a one-class model that has probabilities.
[[nodiscard]] Value class_probabilities(const ModelParts& parts, const Value& pairs);

}  // namespace mercer::onnx

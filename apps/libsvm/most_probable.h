/// Predicting by probabilities, which near a boundary can differ from predicting by votes.
#pragma once

#include <mercer/model.h>

#include <span>
#include <vector>

namespace mercer::cli {

/// Each row's most probable label, from a classifier's `probabilities`. Ties go as its votes' do.
[[nodiscard]] std::vector<double> most_probable(const Model& model,
                                                std::span<const double> probabilities);

}  // namespace mercer::cli

/// The folds of one sample of the rows.
#pragma once

#include <mercer/tune.h>

#include "training/examples.h"

namespace mercer::tuning {

inline constexpr Index usual_fold_count = 5;

/// Neither side is empty, and a training row may be repeated.
struct Part {
  Sample training;
  Sample held_out;
};

/// Throws std::invalid_argument unless the search's folds suit the set.
void check_folds(const TrainingSet& set, const Search& search);

/// What the search's own folds have of the sample, or else that many new ones, which are stratified
/// by class.
[[nodiscard]] std::vector<Part> divide(const TrainingSet& set, const Sample& sample,
                                       const Search& search, std::uint64_t seed);

/// The position of each of `rows` in the sample.
[[nodiscard]] std::vector<Index> places_in(const Sample& sample, Indices rows);

}  // namespace mercer::tuning

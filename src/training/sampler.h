/// Nested random samples of a training set's weighted rows. Each holds a row of every class,
/// and a large one holds `rare_rows` of each, as one or two rows could not outweigh the penalty.
///
/// Unequal weights get priority sampling: a row is drawn with a chance in proportion to its
/// weight, up to certainty, and is then weighted by how much of the set it stands for. A rare class
/// with a large weight is thus in the sample as many rows, not as a few heavy ones.
#pragma once

#include <cstdint>
#include <vector>

#include "training/examples.h"

namespace mercer {

class Sampler {
 public:
  Sampler(const TrainingSet& set, std::uint64_t seed) : set_(set), seed_(seed) {}

  /// All the weighted rows. A sample is the first few.
  [[nodiscard]] const std::vector<Index>& order();
  /// A row's weight in the sample of that size, once there is an order.
  [[nodiscard]] double weight(Index row, Index count) const;
  [[nodiscard]] Sample take(Index count);
  /// The same, with its weights even if it is the whole set.
  [[nodiscard]] Sample take_weighted(Index count);
  /// The most by which that sample multiplies a row's weight, and at least 1.
  [[nodiscard]] double overweight(Index count);

 private:
  const TrainingSet& set_;
  std::uint64_t seed_;
  std::vector<Index> order_;
  std::vector<double> keys_;  ///< By row: uniform over the weight. Empty if the weights are equal.
  std::vector<double> thresholds_;  ///< The same, rising.
};

/// Moves each class's k-th row, for k from 0 and below `rare_rows`, forward to about the place
/// k·spacing.
void bring_rare_classes_forward(const TrainingSet& set, std::vector<Index>& order, Index spacing);

/// Those rows, sorted, each with weight_of(row).
[[nodiscard]] Sample weighted_sample(Indices rows, const std::function<double(Index)>& weight_of);

}  // namespace mercer

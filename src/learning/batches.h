/// The batches that a kernel is learned on.
///
/// On many rows the best model is a local one, and a random batch would call for a far smoother
/// kernel than suits them all. So most of a batch is one row's nearest neighbours, which are the
/// ones scored. The rest come from anywhere, and show the trend that the other rows would.
#pragma once

#include "compute/meter.h"
#include "compute/random.h"
#include "learning/criteria.h"
#include "training/rows.h"

namespace mercer::learning {

class Batches {
 public:
  /// It borrows `rows`. Every batch has `size` of those that are in the `pool`, or all of them.
  Batches(const Rows& rows, std::vector<Index> pool, Index size, std::uint64_t seed);

  [[nodiscard]] bool are_all_alike() const { return std::ssize(pool_) <= size_; }
  /// The kernel evaluations to draw one, and to judge a kernel by it.
  [[nodiscard]] Index cost() const;

  /// The weights of a batch have been divided by this.
  [[nodiscard]] double mean_weight() const { return mean_weight_; }

  /// The rows of that many, as near under this kernel. Throws Interrupted.
  [[nodiscard]] std::vector<std::vector<Index>> draw(Index count, const Kernel& kernel,
                                                     Meter& meter);
  [[nodiscard]] Batch batch(std::vector<Index> rows) const;

 private:
  [[nodiscard]] Index near() const;

  const Rows& rows_;
  std::vector<Index> pool_;
  Index size_;
  Random random_;
  double mean_weight_ = 0;
  std::vector<double> target_scales_;  ///< So that each target of a regression counts alike.
};

}  // namespace mercer::learning

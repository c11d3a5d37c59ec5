#include "learning/batches.h"

#include <algorithm>
#include <cmath>

#include "compute/dense.h"
#include "data/moments.h"
#include "gram/gram.h"

namespace mercer::learning {

Batches::Batches(const Rows& rows, std::vector<Index> pool, Index size, std::uint64_t seed)
    : rows_(rows), pool_(std::move(pool)), size_(std::min(size, std::ssize(pool_))), random_(seed) {
  std::vector<double> values(pool_.size());
  for (Index t = 0; !rows.classifies() && t < rows.outputs(); ++t) {
    std::ranges::transform(pool_, values.begin(), [&](Index row) { return rows.targets(row)[t]; });
    const double deviation = io::moments(values).deviation;
    target_scales_.push_back(deviation > 0 ? 1 / deviation : 0);
  }
  for (const Index row : pool_)
    mean_weight_ += rows.find_weight(row) / to_double(std::ssize(pool_));
}

Index Batches::near() const { return are_all_alike() ? size_ : size_ - size_ / 4; }

Index Batches::cost() const {
  return size_ * size_ + (are_all_alike() ? 0 : 2 * std::ssize(pool_));
}

std::vector<std::vector<Index>> Batches::draw(Index count, const Kernel& kernel, Meter& meter) {
  if (are_all_alike()) return std::vector(count, pool_);
  const Index pooled = std::ssize(pool_);
  Gram gram(tile_source(Points(rows_.x(), pool_, kernel), meter, 0), meter);
  const std::vector<double> diagonal = gram.diagonal();
  const std::vector<Index> all = all_indices(pooled);
  std::vector<Index> centres(count);
  for (Index& centre : centres) centre = random_.below(pooled);
  std::vector<double> similarities(count * pooled);
  const std::vector<double*> kernel_rows = row_pointers(similarities.data(), count, pooled);
  gram.block<double>(centres, all, kernel_rows);

  std::vector<std::vector<Index>> batches;
  for (Index b = 0; b < count; ++b) {
    double* nearness = kernel_rows[b];
    for (const Index j : all) nearness[j] -= (diagonal[j] - diagonal[centres[b]]) / 2;
    std::vector<Index> order = all;
    std::ranges::nth_element(order, order.begin() + near(), [&](Index i, Index j) {
      return std::pair(nearness[j], i) < std::pair(nearness[i], j);
    });
    for (Index k = near(); k < size_; ++k)
      std::swap(order[k], order[k + random_.below(pooled - k)]);
    batches.push_back(gather(pool_, Indices(order).first(size_)));
  }
  return batches;
}

Batch Batches::batch(std::vector<Index> rows) const {
  // A class that the batch lacks would have a target of zeros, and the second of two adds nothing.
  std::vector<Index> classes;
  for (Index k = 0; rows_.classifies() && k < size_; ++k)
    classes.push_back(rows_.find_class(rows[k]));
  std::vector<Index> present = rows_.class_count() == 2 ? std::vector<Index>{0} : classes;
  std::ranges::sort(present);
  present.erase(std::ranges::unique(present).begin(), present.end());

  const Index targets = rows_.classifies() ? std::ssize(present) : rows_.outputs();
  Batch batch{std::move(rows), DenseMatrix(targets, size_), {}, near()};
  for (Index k = 0; k < size_; ++k) {
    const Index row = batch.rows[k];
    batch.weights.push_back(rows_.find_weight(row) / mean_weight_);
    for (Index t = 0; t < targets; ++t) {
      batch.targets[t][k] =
          rows_.classifies()
              ? (classes[k] == present[t] ? 1 : 0)
              : (rows_.targets(row)[t] - rows_.targets(pool_.front())[t]) * target_scales_[t];
    }
  }
  return batch;
}

}  // namespace mercer::learning

#include "training/sampler.h"

#include <algorithm>

#include "compute/random.h"

namespace mercer {

const std::vector<Index>& Sampler::order() {
  if (!order_.empty()) return order_;
  order_ = set_.weighted_rows();
  Random random(seed_);
  const double first = set_.weight(order_.front());
  if (std::ranges::all_of(order_, [&](Index row) { return set_.weight(row) == first; })) {
    random.shuffle(order_);
  } else {
    keys_.resize(set_.rows());
    for (const Index row : order_) keys_[row] = (1 - random.uniform()) / set_.weight(row);
    std::ranges::sort(order_, {}, [&](Index row) { return keys_[row]; });
  }

  std::vector<bool> is_seen(set_.class_count());
  auto front = order_.begin();
  for (auto row = order_.begin(); row != order_.end(); ++row) {
    if (is_seen[set_.class_of(*row)]) continue;
    is_seen[set_.class_of(*row)] = true;
    std::rotate(front++, row, row + 1);
  }
  return order_;
}

double Sampler::weight(Index row, Index count) const {
  const double own = set_.weight(row);
  if (keys_.empty() || count >= std::ssize(order_)) return own;
  // A row is in if its key is below the first that is out. The weights are scaled to add up to the
  // sample's share of the whole, as equal ones do, which keeps the meaning of C.
  const double threshold = keys_[order_[count]];
  const double share = static_cast<double>(count) / static_cast<double>(order_.size());
  return keys_[row] < threshold ? share * std::max(own, 1 / threshold) : own;
}

Sample Sampler::take(Index count) {
  if (count == std::ssize(set_.weighted_rows())) return {set_.weighted_rows()};
  return weighted_sample(Indices(order()).first(count),
                         [&](Index row) { return weight(row, count); });
}

Sample weighted_sample(Indices rows, const std::function<double(Index)>& weight_of) {
  Sample sample{{rows.begin(), rows.end()}, std::vector<double>(rows.size())};
  std::ranges::sort(sample.rows);
  std::ranges::transform(sample.rows, sample.weights.begin(), weight_of);
  return sample;
}

}  // namespace mercer

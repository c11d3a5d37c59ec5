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
    thresholds_ = gather(keys_, order_);
  }
  // Those that are brought forward make at most an eighth of a sample.
  bring_rare_classes_forward(set_, order_, 8 * set_.class_count());
  return order_;
}

double Sampler::weight(Index row, Index count) const {
  const double own = set_.weight(row);
  if (keys_.empty() || count >= std::ssize(order_)) return own;
  // A row is in if its key is below the first that is out. The weights are scaled to add up to the
  // sample's share of the whole, as equal ones do, which keeps the meaning of C.
  const double threshold = thresholds_[count];
  const double share = static_cast<double>(count) / static_cast<double>(order_.size());
  return keys_[row] < threshold ? share * std::max(own, 1 / threshold) : own;
}

Sample Sampler::take(Index count) {
  if (count == std::ssize(set_.weighted_rows())) return {set_.weighted_rows()};
  return weighted_sample(Indices(order()).first(count),
                         [&](Index row) { return weight(row, count); });
}

Sample Sampler::take_weighted(Index count) {
  Sample sample = take(count);
  for (std::size_t k = sample.weights.size(); k < sample.rows.size(); ++k)
    sample.weights.push_back(set_.weight(sample.rows[k]));
  return sample;
}

double Sampler::overweight(Index count) {
  double most = 1;
  for (const Index row : Indices(order()).first(count)) {
    most = std::max(most, weight(row, count) / set_.weight(row));
  }
  return most;
}

void bring_rare_classes_forward(const TrainingSet& set, std::vector<Index>& order, Index spacing) {
  if (!set.classifies()) return;
  std::vector<Index> seen(set.class_count());
  std::vector<std::pair<Index, Index>> early;
  Index staying = 0;
  for (Index place = 0; place < std::ssize(order); ++place) {
    const Index row = order[place];
    const Index k = seen[set.class_of(row)]++;
    if (k < rare_rows && place >= k * spacing) {
      early.emplace_back(k * spacing, row);
    } else {
      order[staying++] = row;
    }
  }
  std::ranges::stable_sort(early, {}, &std::pair<Index, Index>::first);
  for (Index place = std::ssize(order) - 1; !early.empty(); --place) {
    if (staying > 0 && early.back().first < staying) {
      order[place] = order[--staying];
    } else {
      order[place] = early.back().second;
      early.pop_back();
    }
  }
}

Sample weighted_sample(Indices rows, const std::function<double(Index)>& weight_of) {
  Sample sample{{rows.begin(), rows.end()}, std::vector<double>(rows.size())};
  std::ranges::sort(sample.rows);
  std::ranges::transform(sample.rows, sample.weights.begin(), weight_of);
  return sample;
}

}  // namespace mercer

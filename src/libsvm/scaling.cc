#include "libsvm/scaling.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

namespace mercer::libsvm {

double rescale(double value, Interval range, Interval goal) {
  if (value == range.low) return goal.low;
  if (value == range.high) return goal.high;
  // In LIBSVM's order, so as to give its digits, unless that overflows.
  const double width = range.high - range.low;
  const double scaled = goal.low + (goal.high - goal.low) * (value - range.low) / width;
  if (std::isfinite(scaled) && std::isfinite(width)) return scaled;
  return std::lerp(goal.low, goal.high,
                   (value / 2 - range.low / 2) / (range.high / 2 - range.low / 2));
}

std::vector<FeatureRange> feature_ranges(const LibsvmRows& rows) {
  struct Seen {
    Interval range{INFINITY, -INFINITY};
    Index entries = 0;

    void add(double value) {
      range = {std::min(range.low, value), std::max(range.high, value)};
      ++entries;
    }
  };
  std::unordered_map<Index, Seen> seen;
  for (std::size_t entry = 0; entry < rows.values.size(); ++entry) {
    seen[rows.indices[entry]].add(rows.values[entry]);
  }
  std::vector<FeatureRange> features;
  for (auto& [index, feature] : seen) {
    if (feature.entries < rows.rows()) feature.add(0);
    if (feature.range.low < feature.range.high) features.push_back({index, feature.range});
  }
  std::ranges::sort(features, {}, &FeatureRange::index);
  return features;
}

Interval target_range(const LibsvmRows& rows) {
  if (rows.labels.empty()) rows.origin.fail("the lines have no targets for -y to scale");
  const auto [low, high] = std::ranges::minmax(rows.labels);
  return {low, high};
}

}  // namespace mercer::libsvm

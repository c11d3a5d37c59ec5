#include "methods/nystrom/kmeans.h"

#include <algorithm>

#include "data/row_algebra.h"
#include "gram/cross_kernel.h"

namespace mercer {
namespace {

constexpr Index iterations = 4;

/// So that clustering costs no more than the landmarks' own columns.
Index sample_size(Index rows, Index count) {
  return std::min(rows, std::max(count, std::min(10 * count, rows / iterations)));
}

}  // namespace

Index kmeans_cost(Index rows, Index count) { return iterations * sample_size(rows, count) * count; }

Matrix kmeans(const MatrixView& x, Indices rows, Index count, Meter& meter) {
  const Indices sample = rows.first(sample_size(std::ssize(rows), count));
  Matrix centres = take_rows(x, sample.first(count));
  // The nearest centre is the one with the largest value of a wide Gaussian kernel, whose tiles
  // centre the data and so lose no digits to its offset.
  const Kernel nearness = Gaussian{scale_gamma(centres) / 64};
  std::vector<Index> nearest(sample.size());
  for (Index iteration = 0; iteration < iterations; ++iteration) {
    CrossKernel(nearness, centres).for_each_row(x, sample, meter, [&](Index k, auto entries) {
      nearest[k] = std::ranges::max_element(entries) - entries.begin();
    });
    std::vector<std::vector<Index>> members(count);
    for (std::size_t k = 0; k < sample.size(); ++k) members[nearest[k]].push_back(sample[k]);
    RowBuilder means(x);
    for (Index j = 0; j < count; ++j) {
      for (const Index row : members[j])
        means.add(x, row, 1 / static_cast<double>(members[j].size()));
      if (members[j].empty()) means.add(centres, j);
      means.end_row();
    }
    centres = std::move(means).finish();
  }
  return centres;
}

}  // namespace mercer

/// A sample of rows that needs no seed.
#pragma once

#include <mercer/matrix.h>

#include <algorithm>
#include <span>
#include <vector>

namespace mercer {

/// `most` of the rows, in their order and from the first on, or all of them if they are fewer.
[[nodiscard]] inline std::vector<Index> evenly_spaced(std::span<const Index> rows, Index most) {
  const Index count = std::min(std::ssize(rows), most);
  std::vector<Index> sample(count);
  for (Index k = 0; k < count; ++k) sample[k] = rows[k * std::ssize(rows) / count];
  return sample;
}

}  // namespace mercer

/// Hashes that are strong enough to stand for their rows, which those of `hash_rows` are not.
#pragma once

#include <array>
#include <bit>

#include "data/matrix_rows.h"
#include "io/checksum.h"

namespace mercer {

/// XXH64 of each non-zero's column and value, however the rows are stored. Stores depend on it.
[[nodiscard]] inline std::vector<std::uint64_t> row_keys(const MatrixView& x, Indices rows) {
  std::vector<std::uint64_t> keys;
  keys.reserve(rows.size());
  std::vector<std::array<Index, 2>> entries;
  for (const Index row : rows) {
    entries.clear();
    for_each_nonzero(x, row, [&](Index column, double value) {
      entries.push_back({column, std::bit_cast<Index>(value)});
    });
    keys.push_back(io::checksum(
        {reinterpret_cast<const char*>(entries.data()), 2 * sizeof(Index) * entries.size()}));
  }
  return keys;
}

}  // namespace mercer

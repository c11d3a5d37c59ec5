/// Working with the rows of a MatrixView, however it is stored.
#pragma once

#include <mercer/matrix.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <variant>
#include <vector>

namespace mercer {

/// Row numbers.
using Indices = std::span<const Index>;

/// Matrices have fewer columns than this.
inline constexpr Index max_columns = Index{1} << 40;

/// Calls visit(column, value) for the row's non-zeros, in rising column order.
template <class Visitor>
void for_each_nonzero(const MatrixView& x, Index row, Visitor&& visit) {
  std::visit(
      [&](const auto& rows) {
        if constexpr (requires { rows.offsets; }) {
          for (Index e = rows.offsets[row]; e < rows.offsets[row + 1]; ++e) {
            if (rows.values[e] != 0) visit(Index{rows.indices[e]}, double{rows.values[e]});
          }
        } else {
          const auto* values = rows.values.data() + row * x.columns();
          // A mask of the non-zeros spares a branch on each value, which would be mispredicted.
          for (Index first = 0; first < x.columns(); first += 64) {
            std::uint64_t mask = 0;
            for (Index j = std::min<Index>(64, x.columns() - first) - 1; j >= 0; --j) {
              mask = 2 * mask + (values[first + j] != 0 ? 1 : 0);
            }
            for (; mask != 0; mask &= mask - 1) {
              const Index j = first + std::countr_zero(mask);
              visit(j, double{values[j]});
            }
          }
        }
      },
      x.storage());
}

[[nodiscard]] double value_at(const MatrixView& x, Index row, Index column);

/// The mean number of values that a row stores.
[[nodiscard]] Index stored_per_row(const MatrixView& x);

/// Throws std::invalid_argument, naming the first bad place, unless the values are finite and any
/// sparse indices rise and are in range.
void check_contents(const MatrixView& x);
[[nodiscard]] bool are_finite(std::span<const double> values);

/// A copy of those rows, stored as `x` is.
[[nodiscard]] Matrix take_rows(const MatrixView& x, Indices rows);

/// Equal rows have equal hashes, however they are stored.
[[nodiscard]] std::vector<std::uint64_t> hash_rows(const MatrixView& x, Indices rows);
/// A hash of both, in which every bit is well mixed.
[[nodiscard]] std::uint64_t mix_hash(std::uint64_t hash, double value);
[[nodiscard]] bool same_row(const MatrixView& x, Index i, const MatrixView& z, Index j);

/// 0, 1, …, count − 1.
[[nodiscard]] std::vector<Index> all_indices(Index count);

/// values[i] for each i of `indices`.
template <class Values>
[[nodiscard]] auto gather(const Values& values, Indices indices) {
  std::vector<typename Values::value_type> result(indices.size());
  for (std::size_t k = 0; k < indices.size(); ++k) result[k] = values[indices[k]];
  return result;
}

}  // namespace mercer

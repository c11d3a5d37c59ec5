#include "solvers/neighbour_factor.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "compute/parallel.h"

namespace mercer {
namespace {

constexpr Index row_width = NeighbourFactor::width;
/// Neighbours are sought in blocks of this shape.
constexpr Index seeking_rows = 192;
constexpr Index seeking_columns = 1024;

/// The nearest of the rows j that it is offered, in the kernel's space: those with the most
/// K(i, j) − K(j, j)/2.
class Nearest {
 public:
  Nearest() { heap_.fill({std::numeric_limits<float>::lowest(), -1}); }

  void offer(const float* entries, const float* half_diagonal, Indices rows) {
    float least = heap_.front().first;
    for (std::size_t j = 0; j < rows.size(); ++j) {
      const float nearness = entries[j] - half_diagonal[j];
      if (!(nearness > least)) continue;
      std::ranges::pop_heap(heap_, std::greater());
      heap_.back() = {nearness, rows[j]};
      std::ranges::push_heap(heap_, std::greater());
      least = heap_.front().first;
    }
  }

  /// Those, with `own` in any empty place, and last.
  void write(Index own, Index* out) const {
    for (const auto& [nearness, row] : heap_) *out++ = row < 0 ? own : row;
    *out = own;
  }

 private:
  std::array<std::pair<float, Index>, row_width - 1> heap_;
};

/// The last row of L⁻¹, where L·Lᵀ is the `square`, which it overwrites. A row that rounding leaves
/// nothing of is passed over, and the last one keeps at least its `ridge`.
void last_row_of_inverse(std::span<double* const> square, Indices members, double ridge,
                         double* out) {
  constexpr Index last = row_width - 1;
  std::array<double, row_width> inverse_pivots{};
  for (Index a = 0; a <= last; ++a) {
    double* row = square[a];
    for (Index b = 0; b < a; ++b) row[b] = (row[b] - dot(row, square[b], b)) * inverse_pivots[b];
    const double left = row[a] - dot(row, row, a);
    const bool counts = members[a] != members[last] && left > 1e-6 * row[a];
    inverse_pivots[a] = a == last ? 1 / std::sqrt(std::max(left, ridge))
                        : counts  ? 1 / std::sqrt(left)
                                  : 0;
  }
  std::fill_n(out, last, 0.0);
  out[last] = 1;
  for (Index a = last; a >= 0; --a) add_scaled(out, -(out[a] *= inverse_pivots[a]), square[a], a);
}

}  // namespace

template <Real T>
NeighbourFactor::NeighbourFactor(Gram& gram, const PartialCholesky<T>& low_rank,
                                 std::span<const double> ridges, std::uint64_t seed)
    : order_(gram.size()), columns_(order_ * width), values_(order_ * width) {
  find_neighbours(gram, seed);
  const Index rank = low_rank.rank();
  parallel_for(order_, seeking_rows, [&](Index begin, Index end) {
    Buffer<double> entries(width * dense_block);
    Buffer<double> factor_rows(width * rank + 1);
    const std::vector<double*> square = row_pointers(entries.data(), width, dense_block);
    const std::vector<const double*> packed =
        row_pointers<const double>(factor_rows.data(), width, rank);
    for (Index i = begin; i < end; ++i) {
      const Indices members = columns(i);
      std::fill_n(entries.data(), width * dense_block, 0.0);
      gram.block<double>(members, members, square);
      for (Index a = 0; a < width; ++a)
        std::copy_n(low_rank.row(members[a]), rank, &factor_rows[a * rank]);
      PackedRows<double>(packed, rank)
          .subtract(factor_rows.data(), rank, {entries.data(), width, dense_block});
      for (Index a = 0; a < width; ++a) square[a][a] += ridges[members[a]];
      last_row_of_inverse(square, members, ridges[i], &values_[i * width]);
    }
  });
}
template NeighbourFactor::NeighbourFactor(Gram&, const PartialCholesky<float>&,
                                          std::span<const double>, std::uint64_t);
template NeighbourFactor::NeighbourFactor(Gram&, const PartialCholesky<double>&,
                                          std::span<const double>, std::uint64_t);

Index NeighbourFactor::bytes(Index order) {
  return order * (16 * width + 28) + thread_count() * seeking_rows * (4 * seeking_columns + 8192);
}

Index NeighbourFactor::cost(Index order) {
  return order * (order / 2 + seeking_rows + width * width);
}

void NeighbourFactor::find_neighbours(Gram& gram, std::uint64_t seed) {
  std::vector<Index> shuffled = all_indices(order_);
  Random(seed).shuffle(shuffled);
  std::vector<float> half_diagonal(order_);
  for (Index k = 0; k < order_; ++k)
    half_diagonal[k] = static_cast<float>(gram.diagonal()[shuffled[k]] / 2);
  parallel_for(order_, seeking_rows, [&](Index begin, Index end) {
    Buffer<float> block(seeking_rows * seeking_columns);
    const std::vector<float*> similarities =
        row_pointers(block.data(), end - begin, seeking_columns);
    std::vector<Nearest> nearest(end - begin);
    for (Index first = 0; first < end; first += seeking_columns) {
      const Indices others =
          Indices(shuffled).subspan(first, std::min(seeking_columns, end - first));
      gram.block<float>(Indices(shuffled).subspan(begin, end - begin), others, similarities);
      for (Index k = std::max(begin, first); k < end; ++k)
        nearest[k - begin].offer(similarities[k - begin], &half_diagonal[first],
                                 others.first(std::min(std::ssize(others), k - first)));
    }
    for (Index k = begin; k < end; ++k)
      nearest[k - begin].write(shuffled[k], &columns_[shuffled[k] * width]);
  });
}

void NeighbourFactor::multiply(double* x) const {
  const std::vector<double> given(x, x + order_);
  for (Index i = 0; i < order_; ++i) {
    x[i] = 0;
    for (Index e = i * width; e < (i + 1) * width; ++e) x[i] += values_[e] * given[columns_[e]];
  }
}

void NeighbourFactor::multiply_transposed(double* x) const {
  const std::vector<double> given(x, x + order_);
  std::fill_n(x, order_, 0.0);
  for (Index e = 0; e < order_ * width; ++e) x[columns_[e]] += values_[e] * given[e / width];
}

}  // namespace mercer

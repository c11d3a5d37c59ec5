#include "solvers/partial_cholesky.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "compute/parallel.h"

namespace mercer {
namespace {

/// An odd number of cache lines, to spread the sets.
template <Real T>
Index stride_for(Index capacity) {
  constexpr Index per_cache_line = 64 / bytes_of<T>;
  return round_up(capacity, per_cache_line) | per_cache_line;
}

}  // namespace

template <Real T>
PartialCholesky<T>::PartialCholesky(Gram& gram, Index capacity, double negligible)
    : gram_(gram), negligible_(negligible), explained_(order()), is_spent_(order()) {
  reserve(capacity);
}

template <Real T>
Index PartialCholesky<T>::bytes(Index order, Index capacity) {
  constexpr Index words_per_row = 8;
  return order * (bytes_of<T> * stride_for<T>(capacity) + 8 * words_per_row) +
         8 * dense_block * (capacity + dense_block * (2 + 2 * thread_count()));
}

template <Real T>
void PartialCholesky<T>::reserve(Index capacity) {
  const Index stride = stride_for<T>(capacity);
  Buffer<T> larger(order() * stride);
  parallel_for(rank() > 0 ? order() : 0, 16 * grain_for(stride), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) std::copy_n(row(i), rank(), &larger[i * stride]);
  });
  factor_ = std::move(larger);
  capacity_ = capacity;
  stride_ = stride;
}

template <Real T>
Cholesky PartialCholesky<T>::triangle(Index rank) const {
  Cholesky result(rank);
  for (Index j = 0; j < rank; ++j) std::copy_n(row(pivots_[j]), j + 1, result.rows()[j]);
  return result;
}

template <Real T>
double PartialCholesky<T>::remainder(Index i) const {
  const double whole = gram_.diagonal()[i];
  const double left = whole - explained_[i];
  return is_spent_[i] == 0 && left > negligible_ * std::abs(whole) ? left : 0;
}

template <Real T>
Index PartialCholesky<T>::affordable() const {
  const std::optional<Index> left = gram_.meter().evaluations_left();
  return std::min(capacity_ - rank(), left ? *left / (1 + gram_.cost(order(), 1)) : capacity_);
}

template <Real T>
Index PartialCholesky<T>::room() const {
  // The candidates' own square should cost little beside their columns, unless a memo keeps it.
  const Index share = gram_.traits().is_expensive ? 2 : 16;
  Index count = std::min({width_, capacity_ - rank(), std::max<Index>(4, order() / share)});
  const std::optional<Index> left = gram_.meter().evaluations_left();
  while (left && count > 0 && gram_.cost(order() + count, count) > *left) --count;
  return count;
}

template <Real T>
Index PartialCholesky<T>::add(Indices candidates, double least_share) {
  return add(candidates, std::vector<double>(candidates.size()), least_share);
}

template <Real T>
Index PartialCholesky<T>::add_random(Random& random, std::span<const double> weights) {
  std::vector<double> cumulative(order());
  for (Index taken = 0; room() > 0;) {
    double total = 0;
    for (Index i = 0; i < order(); ++i) {
      cumulative[i] = total += remainder(i) * (weights.empty() ? 1 : weights[i]);
    }
    if (!(total > 0)) break;
    // A candidate stays with the chance that the block's earlier pivots leave of its remainder.
    std::vector<Index> candidates;
    std::vector<double> chances;
    for (Index count = room(); count > 0; --count) {
      const auto drawn = std::ranges::upper_bound(cumulative, random.uniform() * total);
      const Index candidate = std::min<Index>(drawn - cumulative.begin(), order() - 1);
      if (std::ranges::count(candidates, candidate) > 0) continue;
      candidates.push_back(candidate);
      chances.push_back(random.uniform());
    }
    taken = add(candidates, chances);
    if (taken > 0) return taken;
  }
  return 0;
}

template <Real T>
Index PartialCholesky<T>::add_best(const std::function<double(Index, double)>& score, Index most) {
  for (Index taken = 0; room() > 0;) {
    double least = 0;
    for (Index i = 0; i < order(); ++i) least = std::max(least, remainder(i) / 100);
    std::vector<std::pair<double, Index>> ranked;
    for (Index i = 0; i < order(); ++i) {
      if (const double left = remainder(i); left > least) ranked.emplace_back(-score(i, left), i);
    }
    std::vector<Index> candidates(std::min({room(), most, std::ssize(ranked)}));
    if (candidates.empty()) break;
    std::ranges::partial_sort(ranked, ranked.begin() + std::ssize(candidates));
    for (std::size_t k = 0; k < candidates.size(); ++k) candidates[k] = ranked[k].second;
    taken = add(candidates, std::vector(candidates.size(), 0.5));
    if (taken > 0) return taken;
  }
  return 0;
}

template <Real T>
Index PartialCholesky<T>::add(Indices candidates, std::span<const double> shares,
                              double least_share) {
  const Block block = accept(candidates, shares, least_share);
  if (!block.pivots.empty()) append_columns(block);
  for (const Index i : block.neglected) is_spent_[i] = 1;
  if (least_share == 0) width_ = std::clamp<Index>(4 * std::ssize(block.pivots), 8, dense_block);
  return std::ssize(block.pivots);
}

template <Real T>
PackedRows<T> PartialCholesky<T>::pack(Indices rows) const {
  std::vector<const T*> pointers;
  for (const Index i : rows) pointers.push_back(row(i));
  return {pointers, rank()};
}

/// `factor_row` is the candidate's row of L beyond the earlier blocks. Returns false, and changes
/// nothing, if the candidate is negligible.
template <Real T>
bool PartialCholesky<T>::extend_probes(Index candidate, std::span<const double> factor_row,
                                       double diagonal) {
  const Index before = std::ssize(factor_row) - 1;
  std::array<double, std::tuple_size_v<decltype(probes_)>> next{};
  double mean_square = 0;
  for (std::size_t k = 0; k < next.size(); ++k) {
    const double* probe = probes_[k].data();
    next[k] =
        (std::copysign(std::sqrt(diagonal), random_.uniform() - 0.5) -
         dot(row(candidate), probe, rank()) - dot(factor_row.data(), probe + rank(), before)) /
        factor_row[before];
    mean_square += next[k] * next[k] / static_cast<double>(next.size());
  }
  if (!(mean_square * negligible_ < 1)) return false;
  for (std::size_t k = 0; k < next.size(); ++k) probes_[k].push_back(next[k]);
  return true;
}

/// Takes each candidate in turn that keeps more than its share of its remainder.
template <Real T>
auto PartialCholesky<T>::accept(Indices candidates, std::span<const double> shares,
                                double least_share) -> Block {
  const Index count = std::ssize(candidates);
  Buffer<T> square(count * dense_block);
  std::fill_n(square.data(), count * dense_block, T{0});
  const std::vector<T*> pointers = row_pointers(square.data(), count, dense_block);
  gram_.block<T>(candidates, candidates, pointers);
  const PackedRows<T> packed = pack(candidates);

  Block block{{}, {}, std::vector<double>(dense_block * dense_block)};
  for (std::vector<double>& probe : probes_) probe.resize(rank());
  std::vector<Index> places;
  const std::vector<double> ones(count, 1);
  for (Index k = 0; k < count; ++k) {
    const double diagonal = std::abs(pointers[k][k]);
    packed.subtract(row(candidates[k]), 0, {pointers[k], 1, 0});
    std::vector<double> factor_row;
    factor_row.reserve(places.size() + 1);
    for (const Index place : places) factor_row.push_back(pointers[k][place]);
    const Index accepted = std::ssize(places);
    divide_by_triangle(factor_row.data(), block.triangle.data(), std::span(ones).first(accepted));
    const double left = pointers[k][k] - dot(factor_row.data(), factor_row.data(), accepted);
    const bool is_tiny = !(left > negligible_ * diagonal);
    if (!is_tiny && (left <= shares[k] * pointers[k][k] || left <= least_share * diagonal))
      continue;
    factor_row.push_back(std::sqrt(std::max(left, 0.0)));
    if (is_tiny || !extend_probes(candidates[k], factor_row, diagonal)) {
      block.neglected.push_back(candidates[k]);
      if (!is_tiny) largest_neglected_ = std::max(largest_neglected_, left / diagonal);
      continue;
    }
    for (Index j = 0; j <= accepted; ++j)
      block.triangle[j * dense_block + accepted] = factor_row[j];
    places.push_back(k);
    block.pivots.push_back(candidates[k]);
  }
  return block;
}

template <Real T>
void PartialCholesky<T>::append_columns(const Block& block) {
  const Index count = std::ssize(block.pivots);
  const std::vector<T*> pointers = row_pointers(&factor_[rank()], order(), stride_);
  gram_.block<T>(all_indices(order()), block.pivots, pointers);
  const PackedRows<T> packed = pack(block.pivots);
  const std::vector<T> triangle(block.triangle.begin(), block.triangle.end());
  const std::vector<double> ones(count, 1);
  std::vector<double> explained = explained_;
  constexpr Index strip = 96;
  parallel_for(order(), strip, [&](Index begin, Index end) {
    gram_.meter().check();
    Buffer<T> tile(strip * dense_block);
    std::fill_n(tile.data(), strip * dense_block, T{0});
    for (Index i = begin; i < end; ++i)
      std::copy_n(pointers[i], count, &tile[(i - begin) * dense_block]);
    packed.subtract(row(begin), stride_, {tile.data(), end - begin, dense_block});
    divide_by_triangle<T>({tile.data(), end - begin, dense_block}, triangle.data(), ones);
    for (Index i = begin; i < end; ++i) {
      const T* factor_row = &tile[(i - begin) * dense_block];
      std::copy_n(factor_row, count, pointers[i]);
      explained[i] += std::transform_reduce(factor_row, factor_row + count, 0.0, std::plus(),
                                            [](double x) { return x * x; });
    }
  });
  explained_ = std::move(explained);
  for (const Index pivot : block.pivots) is_spent_[pivots_.emplace_back(pivot)] = 1;
}

template class PartialCholesky<float>;
template class PartialCholesky<double>;

}  // namespace mercer

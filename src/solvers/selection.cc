#include "solvers/selection.h"

#include <algorithm>
#include <ranges>

#include "compute/dense.h"
#include "compute/parallel.h"

namespace mercer {
namespace {

/// The positions, below `count`, of the `most` highest scores above `floor`, in no order.
template <class Score>
std::vector<Index> best_positions(Index count, Index most, double floor, Score score) {
  std::vector<std::pair<double, Index>> best;
  const auto keep = [&](Index wanted) {
    if (std::ssize(best) <= wanted) return floor;
    std::nth_element(best.begin(), best.begin() + wanted, best.end(),
                     [](const auto& a, const auto& b) { return a.first > b.first; });
    const double next = best[wanted].first;
    best.resize(wanted);
    return next;
  };
  const auto collect = [&](Index step, Index wanted, double least) {
    best.clear();
    for (Index k = 0; k < count; k += step) {
      const double value = score(k);
      if (!(value > least)) continue;
      best.emplace_back(value, k);
      if (std::ssize(best) > 3 * wanted) least = keep(wanted);
    }
    return keep(wanted);
  };
  // A sample gives a score that few more than enough exceed.
  constexpr Index step = 11;
  const double guess = collect(step, most / (step - 2) + 8, floor);
  collect(1, most, guess);
  if (std::ssize(best) < most && guess > floor) collect(1, most, floor);
  std::vector<Index> positions(best.size());
  std::ranges::transform(best, positions.begin(), &std::pair<double, Index>::second);
  return positions;
}

/// The first of each list, then the second of each, and so on.
std::vector<Index> interleave(const std::vector<std::vector<Index>>& lists) {
  std::vector<Index> merged;
  for (std::size_t k = 0, before = 1; merged.size() != before; ++k) {
    before = merged.size();
    for (const std::vector<Index>& list : lists) {
      if (k < list.size()) merged.push_back(list[k]);
    }
  }
  return merged;
}

class Selection {
 public:
  explicit Selection(Index rows) : is_chosen_(rows) {}

  /// Takes the row, unless `most` are taken.
  void take(Index row, Index most) {
    if (is_chosen_[row] || std::ssize(rows_) >= most) return;
    is_chosen_[row] = true;
    rows_.push_back(row);
  }

  [[nodiscard]] std::vector<Index>& rows() { return rows_; }

 private:
  std::vector<bool> is_chosen_;
  std::vector<Index> rows_;
};

/// The rows that are free, or on the wrong side of the level.
std::vector<Index> unsettled_rows(Indices active, const KktScan& scan) {
  std::vector<Index> rows(active.size());
  std::size_t found = 0;
  for (Index k = 0; k < std::ssize(active); ++k) {
    rows[found] = active[k];
    found += scan.clearance(k) <= 0 ? 1 : 0;
  }
  rows.resize(found);
  return rows;
}

/// Up to `most` in each direction, and on each side if there are two. The worst come first.
std::vector<Index> worst_violators(const Box& box, Indices active, const KktScan& scan,
                                   Index most) {
  const Index count = std::ssize(active);
  const auto worst = [&](double floor, Index side, auto side_of, auto score) {
    std::vector<Index> positions = best_positions(count, most, floor, [&](Index k) {
      return !box.has_sides() || side_of(box.coefficient(active[k])) == side ? score(k) : -infinity;
    });
    std::ranges::sort(positions, std::greater(), score);
    return positions;
  };
  std::vector<std::vector<Index>> lists(box.has_sides() ? 4 : 2);
  parallel_for(std::ssize(lists), grain_for(12 * count), [&](Index begin, Index end) {
    for (Index list = begin; list < end; ++list) {
      lists[list] = list % 2 == 0 ? worst(scan.extremes.down, list / 2, side_up,
                                          [&](Index k) { return scan.up[k]; })
                                  : worst(-scan.extremes.up, list / 2, side_down,
                                          [&](Index k) { return -scan.down[k]; });
    }
  });
  return gather(active, interleave(lists));
}

}  // namespace

std::vector<Index> choose_working_set(const Box& box, Indices active, const KktScan& scan,
                                      Indices previous, Index size) {
  if (size >= std::ssize(active)) return {active.begin(), active.end()};
  Selection selection(box.size());
  // A free variable is never shrunk, so these are all active.
  const auto keep_free = [&](Index most) {
    for (auto i = previous.rbegin(); i != previous.rend(); ++i) {
      if (box.is_free(*i)) selection.take(*i, most);
    }
  };
  keep_free(std::min(size / 2, size - 2));
  for (const Index i : worst_violators(box, active, scan, size)) selection.take(i, size);
  keep_free(size);
  return std::move(selection.rows());
}

template <Real T>
std::vector<std::vector<Index>> choose_neighbourhoods(Gram& gram, const Box& box, Indices active,
                                                      const KktScan& scan, Index size,
                                                      Index count) {
  const std::vector<Index> violators = worst_violators(box, active, scan, count * size / 8);
  // The very worst are often side by side, so the seeds go ever further down the list.
  std::vector<Index> seeds;
  for (Index k = 0; k < seeds_per_set * count; ++k) {
    const Index place = k + seeds_per_set * k * k / count;
    if (place < std::ssize(violators)) seeds.push_back(violators[place]);
  }
  const std::vector<Index> candidates = unsettled_rows(active, scan);
  const Index width = std::ssize(candidates);
  Buffer<T> entries(std::ssize(seeds) * width);
  gram.block<T>(seeds, candidates, row_pointers(entries.data(), std::ssize(seeds), width));
  const std::vector<double> diagonal = gather(gram.diagonal(), candidates);

  std::vector<std::vector<Index>> sets(1);
  std::vector<bool> is_taken(box.size());
  const auto take = [&](Index row, std::vector<Index>& set) {
    if (is_taken[row] || std::ssize(set) == size) return;
    is_taken[row] = true;
    set.push_back(row);
  };
  for (const Index row : violators | std::views::take(box.has_sides() ? 4 : 2))
    take(row, sets.front());
  for (Index s = 0; s < std::ssize(seeds) && (s == 0 || std::ssize(sets) < count); ++s) {
    if (s > 0 && is_taken[seeds[s]]) continue;
    // By the kernel's own distance.
    const auto nearness = [&](Index k) { return 2 * entries[s * width + k] - diagonal[k]; };
    const std::vector<Index> near =
        gather(candidates,
               best_positions(width, s == 0 ? size * 95 / 100 - 4 : size, -infinity, nearness));
    if (s > 0) {
      // Sets that touch would each mend the same fault.
      if (near.empty() || std::ranges::any_of(near, [&](Index row) { return is_taken[row]; }))
        continue;
      sets.emplace_back();
    }
    for (const Index row : near) take(row, sets.back());
  }
  // For the same reason only one has far violators, which let coefficient flow between regions.
  for (const Index row : violators) take(row, sets.front());
  return sets;
}
template std::vector<std::vector<Index>> choose_neighbourhoods<float>(Gram&, const Box&, Indices,
                                                                      const KktScan&, Index, Index);
template std::vector<std::vector<Index>> choose_neighbourhoods<double>(Gram&, const Box&, Indices,
                                                                       const KktScan&, Index,
                                                                       Index);

}  // namespace mercer

#include "solvers/selection.h"

#include <algorithm>

#include "compute/parallel.h"

namespace mercer {
namespace {

/// The positions, below `count`, of the `most` highest scores above `floor`, best first.
template <class Score>
std::vector<Index> best_positions(Index count, Index most, double floor, Score score) {
  std::vector<std::pair<double, Index>> best;
  const auto trim = [&] {
    if (std::ssize(best) <= most) return;
    std::nth_element(best.begin(), best.begin() + most, best.end(), std::greater());
    floor = best[most].first;
    best.resize(most);
  };
  for (Index k = 0; k < count; ++k) {
    const double value = score(k);
    if (!(value > floor)) continue;
    best.emplace_back(value, k);
    if (std::ssize(best) > 3 * most) trim();
  }
  trim();
  std::ranges::sort(best, std::greater());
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

/// Takes the rows that are nearest to the seeds in the kernel's own distance, among
/// those that are free or on the wrong side of the level.
template <Real T>
void take_neighbours(Gram& gram, Indices active, const KktScan& scan, Indices seeds, Index most,
                     Selection& selection) {
  std::vector<Index> candidates(active.size());
  std::size_t found = 0;
  for (Index k = 0; k < std::ssize(active); ++k) {
    candidates[found] = active[k];
    found += scan.clearance(k) <= 0 ? 1 : 0;
  }
  candidates.resize(found);
  const Index count = std::ssize(candidates);
  Buffer<T> entries(std::ssize(seeds) * count);
  std::vector<T*> kernel_rows(seeds.size());
  for (Index s = 0; s < std::ssize(seeds); ++s) kernel_rows[s] = &entries[s * count];
  gram.block<T>(seeds, candidates, kernel_rows);
  const std::vector<double>& diagonal = gram.diagonal();
  // Neighbourhoods may overlap, so each seed ranks enough to fill half the set by itself.
  std::vector<std::vector<Index>> nearest(seeds.size());
  parallel_for(std::ssize(seeds), 1, [&](Index s, Index) {
    nearest[s] = best_positions(count, most / 2, -infinity, [&](Index k) {
      return 2 * kernel_rows[s][k] - diagonal[candidates[k]];
    });
  });
  for (const Index k : interleave(nearest)) selection.take(candidates[k], most);
}

/// Up to `most` in each direction, and on each side if there are two. The worst come first.
std::vector<Index> worst_violators(const Box& box, Indices active, const KktScan& scan,
                                   Index most) {
  const Index count = std::ssize(active);
  const auto worst = [&](double floor, Index side, auto side_of, auto score) {
    if (!box.has_sides()) return best_positions(count, most, floor, score);
    return best_positions(count, most, floor, [&](Index k) {
      return side_of(box.coefficient(active[k])) == side ? score(k) : -infinity;
    });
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

std::vector<Index> choose_working_set(Gram& gram, const Box& box, Indices active,
                                      const KktScan& scan, Indices previous, Index size,
                                      Precision precision) {
  if (size >= std::ssize(active)) return {active.begin(), active.end()};
  // Costly entries mean many dimensions, in which no row has close neighbours.
  const bool is_local = scan.free > size && size >= 64 && gram.traits().cycles_per_entry < 8;
  // The far violators let coefficient flow in and out of the neighbourhoods.
  const Index most_near = is_local ? size * 95 / 100 : 0;
  const std::vector<Index> violators = worst_violators(box, active, scan, size - most_near);

  Selection selection(box.size());
  const std::vector<Index> backwards(previous.rbegin(), previous.rend());
  if (is_local) {
    const Indices seeds =
        Indices(violators).first(std::min<Index>(selection_seeds, std::ssize(violators)));
    if (precision == Precision::float32) {
      take_neighbours<float>(gram, active, scan, seeds, most_near, selection);
    } else {
      take_neighbours<double>(gram, active, scan, seeds, most_near, selection);
    }
  } else {
    // A free variable is never shrunk, so these are all active.
    for (const Index i : backwards) {
      if (box.is_free(i)) selection.take(i, std::min(size / 2, size - 2));
    }
  }
  for (const Index i : violators) selection.take(i, size);
  for (const Index i : backwards) {
    if (box.is_free(i)) selection.take(i, size);
  }
  return std::move(selection.rows());
}

}  // namespace mercer

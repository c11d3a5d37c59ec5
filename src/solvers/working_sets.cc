#include "solvers/working_sets.h"

#include <algorithm>
#include <cmath>

#include "compute/parallel.h"
#include "solvers/selection.h"

namespace mercer {

template <Real T>
void WorkingSets<T>::make_blocks(Index count, Index capacity) {
  if (std::exchange(capacity_, capacity) != capacity) blocks_.clear();
  while (std::ssize(blocks_) < count) blocks_.emplace_back(gram_, capacity, plan_.saves_entries());
}

template <Real T>
void WorkingSets<T>::choose(BoxPlan::Sets wanted, Indices active, const KktScan& scan) {
  takes_all_ = false;
  // Where neighbourhoods had little to mend, the violators are few and far between.
  const bool are_scattered = was_local_ && 4 * moved_ < std::ssize(sets_) * wanted.size;
  was_local_ = wanted.are_local && !are_scattered;
  if (are_scattered) sets_.clear();
  if (was_local_) {
    sets_ = choose_neighbourhoods<T>(gram_, box_, active, scan, wanted.size, wanted.count);
  } else {
    sets_ = {choose_working_set(box_, active, scan, sets_.empty() ? Indices() : sets_.front(),
                                wanted.size)};
  }
  make_blocks(std::ssize(sets_), wanted.count > 1 ? wanted.size : plan_.largest_set());
}

template <Real T>
void WorkingSets<T>::choose_all() {
  takes_all_ = true;
  make_blocks(1, plan_.largest_set());
  blocks_.front().assign_all();
  sets_ = {blocks_.front().members()};
}

template <Real T>
bool WorkingSets<T>::advance(double goal, Index most_steps, Indices active, Accuracy accuracy,
                             Iterate& iterate) {
  const Index count = std::min(std::ssize(sets_), most_steps);
  std::vector<SmoResult> results(count);
  const SmoLimits limits{goal, most_steps / count, takes_all_ ? 0 : plan_.most_on_face(count)};
  parallel_for(count, 1, [&](Index s, Index) {
    if (!takes_all_) blocks_[s].assign(sets_[s]);
    results[s] = run_smo(box_, blocks_[s].members(), blocks_[s].block(), limits, gram_.meter());
  });
  std::vector<Move> moves;
  for (Index s = 0; s < count; ++s) {
    for (Index k = 0; const Index row : blocks_[s].members()) {
      const double coefficient = results[s].coefficients[k++];
      if (!(std::abs(coefficient) < 1e150)) return false;  // Unbounded.
      if (coefficient != box_.coefficient(row)) moves.push_back({row, coefficient});
    }
  }
  // In the rows' order, neighbours share panels.
  if (!std::ranges::is_sorted(moves, {}, &Move::row)) std::ranges::sort(moves, {}, &Move::row);
  std::vector<Index> moved;
  std::vector<double> changes;
  for (const auto& [row, coefficient] : moves) {
    moved.push_back(row);
    changes.push_back(coefficient - box_.coefficient(row));
  }
  const Product product =
      gram_.product(active, moved, changes, accuracy.precision, Reuse::likely, accuracy.tolerance);
  const double length = count > 1 ? step_length(moves, active, product) : 1;
  add_to_values(iterate, active, product, length);
  for (const auto& [row, coefficient] : moves) {
    double& a = iterate.coefficients[row];
    a = std::lerp(a, coefficient, length);
  }
  for (const SmoResult& result : results) iterate.iterations += result.steps;
  moved_ = std::ssize(moves);
  // The steps so far needed only rows that are at hand, and are not lost.
  if (const auto obstacle = results.front().obstacle) throw Interrupted(*obstacle);
  return !moves.empty();
}

/// A share t gains at least t·gain − t²·curvature/2. The whole step is taken if it is nearly as
/// good as the best, since only that one reaches the bounds.
template <Real T>
double WorkingSets<T>::step_length(std::span<const Move> moves, Indices active,
                                   const Product& product) const {
  double gain = 0;
  double curvature = 0;
  auto place = active.begin();
  for (const auto& [row, coefficient] : moves) {
    place = std::find(place, active.end(), row);
    gain += box_.gain(row, coefficient);
    curvature += (coefficient - box_.coefficient(row)) * product.values[place - active.begin()];
  }
  // By convexity, the mean of the sets' moves is always a gain.
  const double least = 1 / to_double(std::ssize(sets_));
  return curvature > 0 && gain < 0.7 * curvature ? std::max(gain / curvature, least) : 1;
}

template class WorkingSets<float>;
template class WorkingSets<double>;

}  // namespace mercer

#include "solvers/active_set.h"

#include <algorithm>

namespace mercer {

/// `goes` takes a position among the active rows.
template <class Predicate>
bool ActiveSet::shrink_where(const Box& box, Predicate goes) {
  const Index count = std::ssize(rows_);
  Index going = 0;
  for (Index k = 0; k < count; ++k) going += goes(k) ? 1 : 0;
  // Each batch is at least a fifth of the rows, which bounds their number and their memory.
  if (going == 0 || 5 * going < count) return false;
  ShrunkRows& batch = shrunk_.emplace_back();
  batch.rows.reserve(going);
  batch.others.reserve(count - going);
  for (Index k = 0; k < count; ++k) (goes(k) ? batch.rows : batch.others).push_back(rows_[k]);
  batch.coefficients.reserve(count - going);
  for (const Index i : batch.others) batch.coefficients.push_back(box.coefficient(i));
  rows_ = batch.others;
  return true;
}

void ActiveSet::start_from_sample(const Box& box, Index scale) {
  constexpr Index largest_first = 1000;
  if (scale * std::ssize(rows_) < 4 * largest_first) return;
  while (std::ssize(rows_) > std::max<Index>(largest_first / scale, 128)) {
    shrink_where(box, [](Index k) { return k % 2 == 1; });
    shrunk_.back().is_unseen = true;
  }
}

bool ActiveSet::grow(const Box& box, Gram& gram, Iterate& iterate, Accuracy accuracy) {
  while (!shrunk_.back().is_unseen) take_back(gram, iterate, accuracy);
  const Index support =
      std::ranges::count_if(rows_, [&](Index i) { return box.coefficient(i) != 0; });
  if (5 * support > 3 * std::ssize(rows_)) {
    catch_up(gram, iterate, accuracy);
    return false;
  }
  take_back(gram, iterate, accuracy);
  return true;
}

bool ActiveSet::shrink(const Box& box, const KktScan& scan) {
  return shrink_where(box, [&, ends = scan.extremes](Index k) {
    return std::min(ends.down - scan.up[k], scan.down[k] - ends.up) > 0;
  });
}

bool ActiveSet::shrink_to_margin(const Box& box, const KktScan& scan) {
  if (scan.free == 0) return false;  // There is no level.
  std::vector<double> clearances;
  for (Index k = 0; k < std::ssize(rows_); ++k) {
    if (scan.clearance(k) > 0) clearances.push_back(scan.clearance(k));
  }
  const Index violators = std::ssize(rows_) - std::ssize(clearances) - scan.free;
  const Index near = 64 + scan.free + violators / 4;
  if (near >= std::ssize(clearances)) return false;
  std::ranges::nth_element(clearances, clearances.begin() + near);
  return shrink_where(box, [&](Index k) { return scan.clearance(k) > clearances[near]; });
}

Index ActiveSet::catch_up_cost(const Box& box, const Gram& gram, Index more) const {
  Index cost = 0;
  for (const ShrunkRows& batch : shrunk_) {
    Index changed = more;
    for (std::size_t k = 0; k < batch.others.size(); ++k) {
      changed += box.coefficient(batch.others[k]) != batch.coefficients[k] ? 1 : 0;
    }
    cost += gram.cost(std::ssize(batch.rows), std::min(changed, std::ssize(batch.others)));
  }
  return cost;
}

void ActiveSet::take_back(Gram& gram, Iterate& iterate, Accuracy accuracy) {
  const ShrunkRows& batch = shrunk_.back();
  std::vector<Index> columns;
  std::vector<double> changes;
  for (std::size_t k = 0; k < batch.others.size(); ++k) {
    const double change = iterate.coefficients[batch.others[k]] - batch.coefficients[k];
    if (change == 0) continue;
    columns.push_back(batch.others[k]);
    changes.push_back(change);
  }
  add_to_values(gram, iterate, batch.rows, columns, changes, accuracy, Reuse::unlikely);
  rows_.resize(batch.rows.size() + batch.others.size());
  std::ranges::merge(batch.rows, batch.others, rows_.begin());
  shrunk_.pop_back();
}

void ActiveSet::catch_up(Gram& gram, Iterate& iterate, Accuracy accuracy) {
  while (!is_whole()) take_back(gram, iterate, accuracy);
}

}  // namespace mercer

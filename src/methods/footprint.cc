#include "methods/footprint.h"

#include <algorithm>

#include "compute/dense.h"
#include "compute/parallel.h"
#include "compute/resources.h"
#include "gram/oracle.h"
#include "gram/strip.h"
#include "kernels/kernels.h"
#include "solvers/box_qp.h"
#include "solvers/newton.h"

namespace mercer {
namespace {

/// A matrix grows line by line, which leaves gaps in the heap.
Index matrix_in_heap(Index rows) { return 9 * rows * (rows + 10); }

}  // namespace

Index default_memory() { return std::min(Index{4} << 30, usable_memory() / 2); }

Footprint::Footprint(const TrainingSet& set, const Limits& limits, bool keeps_entries)
    : set_(set),
      limit_(limits.memory_bytes.value_or(default_memory())),
      keeps_entries_(keeps_entries),
      at_once_(set.is_ridge() ? 1 : std::min(set.outputs(), thread_count())) {
  if (has_formula(set.problem().kernel)) {
    const Geometry geometry(set.problem().kernel, set.x(), set.weighted_rows());
    point_bytes_ = Points::bytes_per_point(set.x(), geometry);
    depth_ = geometry.depth();
    has_tail_ = geometry.has_tail;
  } else if (!set.is_precomputed()) {
    point_bytes_ += 16 * stored_per_row(set.x());  // A callback is given copies.
  }
  if (!keeps_entries) return;
  for_oracle_ = std::max<Index>(0, limit_ - least(std::ssize(set.weighted_rows()))) / 2;
  limit_ -= for_oracle_;
}

Index Footprint::shared() const {
  return set_.rows() * (TrainingSet::bytes_per_row + 24) +
         (keeps_entries_ ? Oracle::least_bytes(set_.rows()) : 0);
}

Footprint Footprint::divided(Index ways, Index kept_bytes) const {
  Footprint part = *this;
  part.limit_ = shared() + (limit_ - shared() - kept_bytes) / ways;
  return part;
}

Index Footprint::fixed(Index rows) const {
  // For each row, in 8-byte words: 16 in the examples and the operator, 2 for each coefficient, and
  // a solver's vectors. A box solver has about 44, on a pair's rows; ridge has 22 for each target;
  // the search in a ball has 12 more.
  const Index solver_words = (set_.is_ridge() ? 16 + 22 * set_.outputs_per_row() : 44 * at_once_) +
                             (set_.problem().radius ? 12 * at_once_ : 0);
  const Index per_row = point_bytes_ + 8 * (17 + 2 * set_.outputs_per_row() + solver_words);

  const Index columns = std::min<Index>(round_up(rows, 64), 4096);
  const Index panels =
      std::min(8 * (depth_ + 1) * columns, std::max<Index>(4 << 20, 512 * depth_)) +
      (has_tail_ ? 3 * point_bytes_ * std::min<Index>(columns, 2048) : 0);
  const Index strip = 8 * strip_rows * (depth_ + 64 + (has_tail_ ? 2048 : 0));
  return shared() + 96 * set_.outputs() + rows * per_row + at_once_ * panels +
         thread_count() * strip;
}

Index Footprint::least(Index rows) const {
  return fixed(rows) + (set_.is_ridge() ? 0 : at_once_ * least_box_memory(rows));
}

Index Footprint::for_solvers(Index rows, bool retained) const {
  return std::max<Index>(0, limit_ - fixed(rows) - (retained ? matrix_in_heap(rows) : 0));
}

Index Footprint::for_design(Index rows) const {
  // Newton's method keeps fewer words for each row than the dual solvers do, but runs pairs at
  // once.
  const Index more = set_.is_ridge() && set_.classifies() ? thread_count() : 0;
  return limit_ - fixed(rows) - 8 * primal_words_per_row * more * rows;
}

Index Footprint::to_certify() const {
  // In words: three tables of the outputs, the examples, and each thread's subproblem.
  const Index per_row = 8 * (3 * set_.outputs_per_row() + 16 + 8 * at_once_);
  return fixed(std::min<Index>(set_.rows(), 4096)) + set_.rows() * per_row;
}

Index Footprint::to_retain(Index rows) const {
  return matrix_in_heap(rows) + (set_.is_ridge() ? Cholesky::bytes(rows) : 0);
}

bool Footprint::can_retain(Index rows) const {
  constexpr Index beyond_any_memory = Index{1} << 26;
  if (rows > beyond_any_memory) return false;
  return least(rows) + to_retain(rows) <= limit_;
}

}  // namespace mercer

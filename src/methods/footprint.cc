#include "methods/footprint.h"

#include <algorithm>

#include "compute/buffer.h"
#include "compute/dense.h"
#include "gram/oracle.h"
#include "gram/stored_matrix.h"
#include "gram/strip.h"
#include "solvers/box_qp.h"
#include "solvers/newton.h"
#include "training/training_set.h"

namespace mercer {
namespace {

/// A resident row's class and weight, and its place in a shuffle.
constexpr Index index_per_row = TrainingSet::bytes_per_row + 32;
/// What Newton's method, or a deal, keeps for each row besides its features.
constexpr Index state_per_row = 200;

}  // namespace

Footprint::Footprint(Facts facts, std::optional<Index> limit)
    : facts_(std::move(facts)),
      is_limited_(limit.has_value()),
      limit_(limit.value_or(facts_.default_memory)),
      at_once_(facts_.is_ridge() ? 1 : std::min(facts_.outputs(), facts_.threads)) {
  if (!facts_.keeps_entries()) return;
  for_oracle_ = std::max<Index>(0, limit_ - least(facts_.whole_rows)) / 2;
  limit_ -= for_oracle_;
}

Index Footprint::shared() const {
  return facts_.shard_rows * index_per_row +
         (facts_.keeps_entries() ? Oracle::least_bytes(facts_.shard_rows) : 0);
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
  const Index solver_words =
      (facts_.is_ridge() ? 16 + 22 * facts_.outputs_per_row() : 44 * at_once_) +
      (facts_.problem.radius ? 12 * at_once_ : 0);
  const Index per_row = facts_.point_bytes + 8 * (17 + 2 * facts_.outputs_per_row() + solver_words);

  const Index columns = std::min<Index>(round_up(rows, 64), 4096);
  const Index panels =
      std::min(8 * (facts_.depth + 1) * columns, std::max<Index>(4 << 20, 512 * facts_.depth)) +
      (facts_.has_tail ? 3 * facts_.point_bytes * std::min<Index>(columns, 2048) : 0);
  const Index strip = 8 * strip_rows * (facts_.depth + 64 + (facts_.has_tail ? 2048 : 0));
  return shared() + 96 * facts_.outputs() + rows * per_row + at_once_ * panels +
         facts_.threads * strip;
}

Index Footprint::least(Index rows) const {
  return fixed(rows) + (facts_.is_ridge() ? 0 : at_once_ * least_box_memory(rows));
}

Index Footprint::for_solvers(Index rows, bool retained) const {
  return std::max<Index>(
      0, limit_ - fixed(rows) - (retained ? StoredMatrix::bytes(rows, Precision::float64) : 0));
}

Index Footprint::for_design(Index rows) const {
  // Newton's method keeps fewer words for each row than the dual solvers do, but runs pairs at
  // once.
  const Index more = facts_.is_ridge() && facts_.classifies() ? facts_.threads : 0;
  return limit_ - fixed(rows) - 8 * primal_words_per_row * more * rows;
}

Index Footprint::to_certify() const {
  // In words: three tables of the outputs, the examples, and each thread's subproblem.
  const Index per_row = 8 * (3 * facts_.outputs_per_row() + 16 + 8 * at_once_);
  return fixed(std::min<Index>(facts_.shard_rows, 4096)) + facts_.shard_rows * per_row;
}

Index Footprint::to_retain(Index rows, Precision precision) const {
  return StoredMatrix::bytes(rows, precision) + (facts_.is_ridge() ? Cholesky::bytes(rows) : 0);
}

bool Footprint::can_retain(Index rows, Precision precision) const {
  constexpr Index beyond_any_memory = Index{1} << 26;
  if (rows > beyond_any_memory) return false;
  const Index matrix = to_retain(rows, precision);
  return least(rows) + matrix + matrix / 32 <= limit_;  // The last is for gaps in the heap.
}

bool Footprint::spills() const {
  return is_limited_ && facts_.shard_rows * (state_per_row + facts_.row_bytes) > memory() / 8;
}

Index Footprint::for_row_state() const {
  return is_limited_ && !spills() ? state_per_row * facts_.shard_rows : 0;
}

Index Footprint::rows_within(double share, Index copies, Index bytes) const {
  return static_cast<Index>(share * to_double(memory())) / (copies * piece_bytes(1) + bytes);
}

Index Footprint::rows_of_sample() const { return rows_within(0.25, 1, index_per_row); }

Index Footprint::piece_bytes(Index rows) const {
  return rows * (facts_.row_bytes + 8 * (facts_.targets + 2));
}

std::optional<Index> Footprint::limit_for_piece(Index rows, Index kept_bytes) const {
  if (!is_limited_) return std::nullopt;
  return std::max(memory() / 2, memory() - memory() / 8 - piece_bytes(rows) - kept_bytes);
}

}  // namespace mercer

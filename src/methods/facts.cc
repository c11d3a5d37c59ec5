#include "methods/facts.h"

#include "compute/buffer.h"
#include "compute/parallel.h"
#include "compute/resources.h"
#include "data/matrix_builder.h"
#include "gram/points.h"
#include "kernels/kernels.h"

namespace mercer {
namespace {

void measure_operator(const Rows& rows, Facts& facts) {
  const MatrixView& x = rows.x();
  facts.depth = 0;
  if (!has_formula(facts.problem.kernel)) {
    // A callback is given copies.
    if (!rows.is_precomputed()) facts.point_bytes += 16 * facts.stored_per_row;
    return;
  }
  const Index enough_for_a_layout = facts.quickly_read(512);
  std::vector<Index> some;
  for (Index row = 0; row < x.rows(); row += ceil_div(x.rows(), enough_for_a_layout)) {
    some.push_back(row);
  }
  const PointsCost cost = cost_of_points(facts.problem.kernel, x, some, facts.copying);
  const Comm& comm = rows.comm();
  facts.point_bytes = comm.most(cost.bytes);
  facts.depth = comm.most(cost.depth);
  facts.has_tail = comm.any(cost.has_tail);
  facts.cycles_per_entry = comm.most(cost.cycles);
}

}  // namespace

bool Facts::keeps_entries() const { return has_memo || !has_formula(problem.kernel); }

Facts Facts::of_part(Index count) const {
  Facts part = *this;
  part.rows = part.shard_rows = count;
  part.ranks = 1;
  part.has_memo = part.has_communicator = false;
  return part;
}

Facts facts_of(const Rows& rows, std::optional<Index> memory_limit, bool has_memo) {
  const Comm& comm = rows.comm();
  const MatrixView& x = rows.x();
  Facts facts{.problem = rows.problem(),
              .rows = rows.total_weighted(),
              .shard_rows = comm.most(rows.rows()),
              .classes = rows.class_count(),
              .rarest_class = rows.rarest_class(),
              .targets = rows.classifies() ? 1 : rows.outputs(),
              .columns = x.columns(),
              .stored_per_row = comm.most(stored_per_row(x)),
              .row_bytes = ceil_div(comm.sum(matrix_bytes(x)), rows.total_rows()),
              .has_memo = has_memo,
              .ranks = comm.size(),
              .threads = comm.most(thread_count())};
  facts.problem.class_weights.clear();  // No plan needs them, and facts are copied often.
  facts.default_memory = comm.least(std::min(facts.default_memory, usable_memory() / 2));
  measure_operator(rows, facts);
  if (memory_limit && facts.ranks == 1 && has_formula(facts.problem.kernel) &&
      3 * facts.point_bytes * facts.rows > *memory_limit) {
    facts.copying = Copying::avoided;
    measure_operator(rows, facts);
  }
  return facts;
}

}  // namespace mercer

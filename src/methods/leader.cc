#include "methods/leader.h"

#include <numeric>

#include "methods/pieces.h"

namespace mercer {

Footprint leaders_footprint(const Footprint& footprint, const Limits& limits) {
  Facts facts = footprint.facts().of_part(footprint.facts().rows);
  facts.point_bytes = Facts{}.point_bytes;
  return {facts, limits.memory_bytes};
}

namespace {

using LeadersWork = std::function<void(const FitContext&, ShardedKernel&)>;

void lead_or_serve(const Job& job, const LeadersWork& work) {
  const Rows& rows = job.rows;
  const Comm& comm = job.comm();
  const Index typical = std::min<Index>(2048, job.footprint().rows_within(0.4, 3, 0));
  const Matrix sample = draw_piece(job, typical, true).x;
  std::optional<ShardedKernel> kernel;
  comm.together([&] { kernel.emplace(rows, sample, job.meter); });

  std::vector<double> weights(rows.rows());
  for (Index row = 0; row < rows.rows(); ++row) weights[row] = rows.given_weight(row);
  weights = comm.gather<double>(weights);
  const std::vector<double> y = comm.gather<double>(rows.given_targets().values);
  const Limits limits = job.left();
  if (!comm.leads()) return kernel.value().serve(job.meter);

  std::vector<double> numbers(rows.total_rows());
  std::iota(numbers.begin(), numbers.end(), 0.0);
  const TrainingSet set(Rows({std::span<const double>(numbers), rows.total_rows(), 1},
                             {y, weights, job.facts.targets}, rows.problem(), rows.classes(), {},
                             Rows::Features::elsewhere));
  const Oracle oracle(
      set.x(), set.problem().kernel, 0, nullptr,
      [&](const std::vector<Index>& some, Meter&) { return kernel.value().source(some); });
  Meter meter(job.meter, limits);
  try {
    work({set, limits, job.options, leaders_footprint(job.footprint(), limits), oracle, meter,
          job.start, job.journal},
         kernel.value());
  } catch (const Interrupted&) {  // The others take that for a solver's, and would wait for more.
    kernel.value().dismiss();
    throw;
  }
  kernel.value().dismiss();
}

}  // namespace

void on_leader(const Job& job, const LeadersWork& work) {
  job.comm().together([&] { lead_or_serve(job, work); });
}

}  // namespace mercer

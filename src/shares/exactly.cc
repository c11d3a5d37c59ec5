#include <numeric>

#include "methods/constant.h"
#include "methods/stages.h"
#include "shares/methods.h"
#include "shares/sharded_kernel.h"

namespace mercer::shares {
namespace {

/// Calls `work` on the leader alone, with a context of all the communicator's targets and weights.
/// In the place of its features, each row has its number.
void lead(const Job& job, const SourceMaker& maker,
          const std::function<void(const FitContext&)>& work) {
  const TrainingData& data = job.data;
  std::vector<double> weights(data.rows());
  for (Index row = 0; row < data.rows(); ++row) weights[row] = data.given_weight(row);
  std::string own;
  put_values<double>(own, data.given_targets().values);
  put_values<double>(own, weights);
  std::vector<std::string> all = job.comm.to_leader(std::move(own));
  if (!job.comm.leads()) return;

  std::vector<double> y;
  weights.clear();
  for (std::string_view theirs : std::exchange(all, {})) {
    std::ranges::copy(take_values<double>(theirs), std::back_inserter(y));
    std::ranges::copy(take_values<double>(theirs), std::back_inserter(weights));
  }
  std::vector<double> numbers(data.total_rows());
  std::iota(numbers.begin(), numbers.end(), 0.0);
  const TrainingSet set({std::span<const double>(numbers), data.total_rows(), 1},
                        {y, weights, data.given_targets().columns}, data.problem(), data.classes());
  Options options = job.options;
  options.method = Method::exact;
  with_context(set, job.limits, options, job.meter, work, job.journal, maker);
}

}  // namespace

bool allows_exact(const Job& job) {
  constexpr Index least_per_row = 500;
  if (job.limits.memory_bytes && least_per_row * job.data.total_rows() > job.memory) return false;
  bool allows = false;
  lead(job, {}, [&](const FitContext& context) {
    allows = Stages(context).reach(context.meter).limit == StopReason::converged;
  });
  return job.comm.any(allows);
}

ModelParts fit_exactly(const Job& job) {
  const Matrix sample = job.sample(std::min<Index>(2048, job.piece_rows()), true).x;
  std::optional<ShardedKernel> kernel;
  try {
    job.comm.together([&] { kernel.emplace(job.data, sample, job.meter); });
  } catch (const Interrupted& interruption) {
    return fit_last_resort(job, Method::exact, interruption.reason);
  }
  std::optional<ModelParts> parts;
  const auto maker = [&](std::vector<Index> rows, Meter&) {
    return kernel->source(std::move(rows));
  };
  lead(job, maker, [&](const FitContext& context) {
    parts = fit_within(context);
    parts->support_vectors = kernel->fetch(parts->support);
    kernel->dismiss();
  });
  if (!job.comm.leads()) kernel->serve(job.meter);
  return job.spread(std::move(parts));
}

}  // namespace mercer::shares

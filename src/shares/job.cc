#include "shares/job.h"

#include <algorithm>
#include <cmath>

#include "compute/buffer.h"
#include "compute/heap.h"
#include "model/predictor.h"
#include "solvers/bounds.h"

namespace mercer::shares {
namespace {

/// What a linear model's solver, or a deal, keeps for each row besides its features.
constexpr Index state_per_row = 200;

void renumber(Expansion& expansion, Indices rows) {
  for (Index& row : expansion.support) {
    if (row >= 0) row = rows[row];
  }
}

}  // namespace

Job::Job(const TrainingData& whole, const Limits& own_limits, const Options& own_options,
         Meter& own_meter, Journal own_journal)
    : data(whole),
      limits(own_limits),
      options(own_options),
      meter(own_meter),
      journal(std::move(own_journal)),
      memory(static_cast<Index>(
          comm.least(static_cast<double>(limits.memory_bytes.value_or(default_memory()))))),
      row_bytes_(ceil_div(comm.sum(matrix_bytes(data.x())), data.total_rows())) {
  const Index bytes = data.rows() * (state_per_row + row_bytes_);
  allocator.spills = limits.memory_bytes && comm.any(bytes > memory / 4);
}

bool Job::is_held_out(Index row) const {
  return held_out > 0 && lot_of(data.first_row() + row, ~options.seed) < held_out;
}

std::optional<Index> Job::budget_left() const {
  if (!limits.evaluations) return std::nullopt;
  return *limits.evaluations - comm.sum(meter.spent());
}

Index Job::rows_within(double share, Index copies, Index bytes) const {
  const Index each = copies * (row_bytes_ + 16 + 8 * std::ssize(data.targets(0))) + bytes;
  return static_cast<Index>(share * static_cast<double>(memory)) / each;
}

Index Job::piece_rows() const { return rows_within(0.4, 3, 140 + 16 * data.outputs_per_row()); }

StopReason Job::cause_of(StopReason of_pieces) const {
  if (of_pieces != StopReason::converged) return of_pieces;
  if (limits.memory_bytes) return StopReason::memory_limit;
  return limits.seconds ? StopReason::time_limit : StopReason::budget;
}

std::optional<Index> Job::bytes_to_predict(const ModelParts& model) const {
  return Predictor::packed_bytes(model) > memory / 4 ? std::optional(memory / 4) : std::nullopt;
}

Index Job::least_memory() const {
  return std::max(Index{16} << 20,
                  64 * data.class_count() * (row_bytes_ + 64 * data.class_count()));
}

Piece Job::sample(Index count, bool for_all) const {
  const auto wanted = static_cast<double>(count);
  // Four deviations less, so that it is all but sure not to be more.
  const double chance = count >= all_rows() ? 1
                                            : std::max(wanted / 2, wanted - 4 * std::sqrt(wanted)) /
                                                  static_cast<double>(all_rows());
  std::vector<double> firsts(data.class_count(), infinity);
  for (Index row = data.rows() - 1; row >= 0; --row) {
    if (uses(row)) firsts[data.find_class(row)] = static_cast<double>(data.first_row() + row);
  }
  for (double& first : firsts) first = comm.least(first);
  const auto group_of = [&](Index row) {
    const Index number = data.first_row() + row;
    const bool is_drawn = lot_of(number, options.seed) < chance ||
                          firsts[data.find_class(row)] == static_cast<double>(number);
    return is_drawn && uses(row) ? 0 : -1;
  };
  Meter unhurried;  // Even a constant needs it.
  return Deal(data, 1, group_of, allocator, unhurried).collect([&](Index rank) {
    return for_all || rank == 0 ? 0 : -1;
  });
}

ModelParts Job::fit(Piece piece, const Terms& terms,
                    const std::function<ModelParts(const FitContext&)>& method) const {
  Problem problem = data.problem();
  if (problem.lambda) {
    *problem.lambda *= static_cast<double>(data.total_rows()) / static_cast<double>(piece.size());
  }
  for (double& weight : piece.weights) weight *= terms.weight_factor;
  Limits own{.evaluations = terms.evaluations, .rank = terms.rank ? terms.rank : limits.rank};
  if (const auto left = meter.seconds_left()) own.seconds = *left * terms.share_of_time;
  if (limits.memory_bytes) {
    own.memory_bytes = std::max(memory / 2, memory - memory / 8 - piece.bytes() - terms.kept_bytes);
  }
  Options chosen = options;
  chosen.method = terms.method;
  chosen.landmarks = terms.landmarks;
  const TrainingSet set(piece.x, {piece.y, piece.weights, std::ssize(data.targets(0))}, problem,
                        data.classes());
  Meter part(meter, own);
  ModelParts parts;
  with_context(
      set, own, chosen, part, [&](const FitContext& context) { parts = method(context); },
      journal.within(piece.rows));
  if (limits.memory_bytes) return_free_memory();
  parts.problem = data.problem();
  parts.training_rows = data.total_rows();
  renumber(parts, piece.rows);
  for (Expansion& cell : parts.partition.cells) renumber(cell, piece.rows);
  return parts;
}

ModelParts Job::spread(std::optional<ModelParts> own, Index from) const {
  if (comm.is_alone()) return std::move(own.value());
  std::string bytes = own ? to_bytes(Model(*own)) : "";
  comm.broadcast(bytes, from);
  if (own) return std::move(*own);
  return from_bytes(bytes).parts();
}

void withdraw_claims(Report& report) {
  report.objective = report.lower_bound = report.gap = report.training_loss = std::nullopt;
  report.dual_objectives.clear();
}

std::optional<StopReason> fit_groups(const Job& job, Index groups,
                                     const std::function<Index(Index)>& group_of,
                                     const std::function<ModelParts(Piece, Job::Terms)>& fit_group,
                                     const std::function<void(Index, Index, ModelParts)>& take) {
  const Comm& comm = job.comm;
  const auto run = [&] {
    job.meter.set_stage("dealing the rows");
    const Deal deal(job.data, groups, group_of, job.allocator, job.meter);
    std::vector<Index> order = all_indices(groups);
    std::erase_if(order, [&](Index group) { return deal.rows(group) == 0; });
    double rows_left = 0;
    for (const Index group : order) rows_left += static_cast<double>(deal.rows(group));
    Index kept_bytes = 0;  // The coefficients so far.
    for (Index first = 0; first < std::ssize(order); first += comm.size()) {
      job.meter.check();
      const Index count = std::min(comm.size(), std::ssize(order) - first);
      const std::optional<Index> budget = job.budget_left();
      Piece piece = deal.collect([&](Index k) { return k < count ? order[first + k] : -1; });
      std::optional<ModelParts> own;
      if (piece.size() > 0) {
        // A little time is kept back for putting the model together.
        const auto rounds = static_cast<double>(ceil_div(std::ssize(order) - first, comm.size()));
        Job::Terms terms{job.options.method, budget, 0.92 / rounds, kept_bytes};
        if (budget) {
          const double share = static_cast<double>(piece.size()) / rows_left;
          terms.evaluations =
              static_cast<Index>(share * (1 - 1e-12) * static_cast<double>(*budget));
        }
        own = fit_group(std::move(piece), terms);
      }
      for (Index k = 0; k < count; ++k) {
        ModelParts parts = job.spread(k == comm.rank() ? std::exchange(own, {}) : std::nullopt, k);
        kept_bytes += 8 * std::ssize(parts.support) + 8 * std::ssize(parts.coefficients);
        for (const Expansion& cell : parts.partition.cells) {
          kept_bytes += 8 * std::ssize(cell.support) + 8 * std::ssize(cell.coefficients) + 512;
        }
        const Index group = order[first + k];
        rows_left -= static_cast<double>(deal.rows(group));
        take(group, deal.rows(group), std::move(parts));
      }
    }
  };
  try {
    comm.together(run);
  } catch (const Interrupted& interruption) {
    return interruption.reason;
  }
  return std::nullopt;
}

}  // namespace mercer::shares

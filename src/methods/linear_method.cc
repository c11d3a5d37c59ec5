#include "methods/linear_method.h"

#include <algorithm>
#include <cmath>

#include "methods/linear_fit.h"
#include "methods/nystrom/landmarks.h"
#include "methods/pieces.h"
#include "solvers/partial_cholesky.h"
#include "training/sampler.h"

namespace mercer {
namespace {

/// A design with fewer features is of little use, whatever its rows.
constexpr Index useful_rank = 8;

/// A generous count of the passes over a design that a solve takes.
Index design_passes(const Facts& facts) {
  const bool is_smooth = !LossFunction(facts.problem.loss).dual(1).is_piecewise_linear();
  const Index each = facts.is_ridge() || facts.is_closed_form() ? 5 : is_smooth ? 30 : 60;
  return each * facts.outputs_per_row() * (facts.problem.radius ? 4 : 1);
}

/// The rank that a design should reach on that many rows before it takes more. A limit first buys
/// rows and features in proportion. All the rows give the gap for nothing, so from a hundredth of
/// them, or some hundreds of features, it buys rows alone until it has them all.
Index rank_before_rows(const Facts& facts, const Limits& limits, const Options& options,
                       Index rows) {
  if (facts.evidence && facts.evidence->is_low_rank) return std::min(rows, useful_rank);
  // Left to choose, it reaches the rank that it is given.
  const bool keeps_rank = options.method == Method::automatic && limits.rank;
  const Index enough = std::clamp<Index>(facts.whole_rows / 100, useful_rank, 256);
  return std::max<Index>(2, keeps_rank ? rows / 2 : std::min(rows / useful_rank, enough));
}

/// The rows among which landmarks are chosen: five for each that could be afforded.
Index candidate_count(const Footprint& footprint, const Limits& limits, const Options& options) {
  const auto by_memory = static_cast<Index>(std::sqrt(to_double(footprint.memory()) / 20));
  const Index rank = std::max(std::min(limits.rank.value_or(by_memory), by_memory),
                              options.landmarks.points.rows());
  const Index roomy = std::max(footprint.rows_within(0.1, 2, 600), 2 * rank);
  return std::min({std::max<Index>(4096, 5 * rank), roomy, footprint.facts().rows});
}

/// The rows that the caller named as landmarks. Their places in it replace their numbers.
Piece named_rows(const Job& job, std::vector<Index>& rows) {
  std::vector<Index> rising = rows;
  std::ranges::sort(rising);
  const auto group_of = [&](Index row) {
    return std::ranges::binary_search(rising, job.rows.first_row() + row) ? 0 : -1;
  };
  Meter unhurried;
  Piece piece = Deal(job.rows, 1, group_of, {}, unhurried).collect([](Index) { return 0; });
  std::ranges::fill(piece.weights, 1.0);
  for (Index& row : rows) row = std::ranges::lower_bound(piece.rows, row) - piece.rows.begin();
  return piece;
}

/// The limits of the rank that has that many of the rows. Each allows for choosing the landmarks,
/// among four rows for each.
Limits for_shard(Limits limits, const Facts& facts, Index rows) {
  const double choosing =
      std::min(4 * to_double(limits.evaluations.value_or(0)) / to_double(facts.rows),
               to_double(facts.rows)) +
      dense_block;
  limits.evaluations =
      share_of(limits.evaluations, (to_double(rows) + choosing) /
                                       (to_double(facts.rows) + to_double(facts.ranks) * choosing));
  return limits;
}

}  // namespace

DesignRoom DesignRoom::resident(const Footprint& footprint, Index rows, OwnBytes own) {
  return {footprint.facts(), rows, footprint.for_design(rows), std::move(own)};
}

DesignRoom DesignRoom::sharded(const Footprint& footprint, Index rows, Index candidates,
                               OwnBytes own) {
  const Index memory = footprint.memory() - footprint.memory() / 16 - footprint.for_row_state();
  return {footprint.facts(), rows, memory - footprint.piece_bytes(candidates) - 600 * candidates,
          std::move(own)};
}

Index DesignRoom::spare_bytes(Index rank, bool is_stored) const {
  if (rank > Index{1} << 24) return -1;
  const Index solving = designs_at_once(facts, facts.ranks, is_stored) *
                        (Hessian::bytes(rank) + Design::working_bytes(rank, is_stored));
  return free_bytes - solving - 8 * facts.outputs() * rank - own_bytes(rank) -
         (is_stored ? PartialCholesky<double>::bytes(rows, rank) : 0);
}

Ceiling DesignRoom::most(Ceiling wanted, const Limits& limits) const {
  wanted.cap(limits.rank, StopReason::rank);
  const auto within = [&](bool is_stored) {
    Ceiling rank = wanted;
    if (limits.evaluations) {
      rank.cap(
          *limits.evaluations / std::max<Index>(rows, 1) / (is_stored ? 1 : design_passes(facts)),
          StopReason::budget);
    }
    rank.cap(largest(rank.size, [&](Index r) { return spare_bytes(r, is_stored) >= 0; }),
             StopReason::memory_limit);
    return rank;
  };
  const Ceiling stored = within(true);
  const Ceiling streamed = within(false);
  return streamed.size > stored.size ? streamed : stored;
}

Index LinearMethod::least_bytes(const Footprint& footprint, const Options& options) const {
  const Facts& facts = footprint.facts();
  const DesignRoom room =
      DesignRoom::resident(footprint, options.certified ? facts.rows : facts.least_rows(),
                           [&](Index rank) { return own_bytes(facts, options, rank, true); });
  return footprint.limit() - room.spare_bytes(useful_rank, true);
}

Sizes LinearMethod::size(const Footprint& footprint, const Limits& limits,
                         const Options& options) const {
  const Facts& facts = footprint.facts();
  const auto room_for = [&](Index rows) {
    const OwnBytes own = [&](Index rank) { return own_bytes(facts, options, rank, false); };
    return DesignRoom::resident(footprint, rows, own);
  };
  const auto width_on = [&](Index rows) {
    return room_for(rows).most(wanted(limits, options, rows), limits);
  };
  // What keeps that many rows from the rank that they should have, if anything.
  const auto obstacle = [&](Index rows) {
    const Ceiling width = width_on(rows);
    const Index rank = rank_before_rows(facts, limits, options, rows);
    if (width.size < rank && width.limit != StopReason::rank) return width.limit;
    // There is no time to compute the features again in every pass.
    const bool is_slow = limits.seconds && !room_for(rows).can_store(std::min(rank, width.size));
    return is_slow ? StopReason::memory_limit : StopReason::converged;
  };
  const auto is_wide_enough = [&](Index rows) { return obstacle(rows) == StopReason::converged; };
  Ceiling rows{facts.rows};
  if (!options.certified && !is_wide_enough(rows.size)) {
    rows.size = largest(rows.size, is_wide_enough);
    rows.limit = obstacle(rows.size + 1);
  }
  if (rows.size < facts.least_rows()) return {rows, {0, rows.limit}};
  return {rows, width_on(rows.size)};
}

Sizes LinearMethod::size_spread(const Footprint& footprint, const Limits& limits,
                                const Options& options) const {
  const Facts& facts = footprint.facts();
  const Index candidates = candidate_count(footprint, limits, options);
  const Index rows = std::min(facts.shard_rows, facts.rows);
  const DesignRoom room = DesignRoom::sharded(footprint, rows, candidates, [&](Index rank) {
    return own_bytes(facts, options, rank, true);
  });
  return {{facts.rows},
          room.most(wanted(limits, options, facts.rows), for_shard(limits, facts, rows))};
}

Fitted LinearMethod::fit_resident(const FitContext& context, const Sizes& sizes) const {
  if (sizes.rows.size < context.least_rows()) throw Interrupted(sizes.rows.limit);
  const Facts& facts = context.footprint.facts();
  const Examples examples(context.set,
                          Sampler(context.set, context.options.seed).take(sizes.rows.size));
  const OwnBytes own = [&](Index rank) { return own_bytes(facts, context.options, rank, false); };
  Fitted fitted = fit(context, SolverRows(examples),
                      DesignRoom::resident(context.footprint, examples.size(), own));
  StopReason& stop = fitted.report.stop_reason;
  if (!is_trouble(stop)) stop = graver(stop, sizes.rows.limit);
  return fitted;
}

Fitted LinearMethod::fit_spread(const Job& job, Method method) const {
  const Footprint footprint = job.footprint();
  const SolverRows shard(job.rows, job.allocator());
  const Index count = candidate_count(footprint, job.limits, job.options);
  Terms terms{.limits = for_shard(job.left(), job.facts, shard.size()),
              .landmark_rows = job.options.landmarks.rows};
  Piece piece = terms.landmark_rows.empty()
                    ? draw_piece(job, count, true, rows_to_resume(job, count))
                    : named_rows(job, terms.landmark_rows);
  if (terms.limits.seconds) terms.limits.seconds = 0.97 * job.meter.seconds_left().value_or(0);
  const DesignRoom room = DesignRoom::sharded(
      footprint, shard.size(), piece.size(),
      [&](Index rank) { return own_bytes(job.facts, job.options, rank, true); });
  std::optional<Fitted> fitted;
  try {
    job.comm().together([&] {
      fitted = fit_piece(job, std::move(piece), terms,
                         [&](const FitContext& context) { return fit(context, shard, room); });
    });
  } catch (const Interrupted& interruption) {
    return fit_last_resort(job, method, interruption.reason);
  }
  return broadcast(job.comm(), std::move(fitted));
}

/// A pass costs about a nanosecond a feature, and Newton's method forms some three whole Hessians.
Cost cost_of_design(const Footprint& footprint, Index rows, Index width) {
  const Facts& facts = footprint.facts();
  const double features = to_double(rows) * to_double(width);
  const double held = 8 * features / to_double(facts.ranks);
  const bool is_stored = held <= to_double(footprint.memory());
  const double passes = to_double(design_passes(facts));
  const double entries = is_stored ? features : passes * features;
  const double hessians = facts.is_ridge() ? 1 : 3 * to_double(facts.outputs_per_row());
  const double seconds = entries * entry_seconds(facts) + passes * features * 1e-9 +
                         (1 + hessians) * features * to_double(width) * multiply_seconds;
  return {entries, is_stored ? held : to_double(Hessian::bytes(width)),
          seconds / to_double(facts.threads)};
}

Index timely_rank(const Footprint& footprint, Index budget, double patience) {
  const Facts& facts = footprint.facts();
  const Index paid = std::min(budget / facts.whole_rows, facts.whole_rows);
  if (facts.keeps_entries()) return paid;
  // To store an entry and solve with it.
  constexpr double pooled_seconds = 6e-9;
  const double seconds =
      to_double(budget) * (entry_seconds(facts) + pooled_seconds) / to_double(facts.threads);
  // More landmarks than these seldom add what a sub-sample would not.
  const Index enough = facts.is_ridge() ? 2048 : 512;
  return largest(std::min(paid, enough), [&](Index rank) {
    return cost_of_design(footprint, facts.whole_rows, rank).seconds <= patience * seconds;
  });
}

/// Half as many landmarks as rows take the entries of their triangle, and are about as good as it.
/// Beyond that, features count for more than rows.
double worth_of_design(double rows, double width) {
  return std::min(rows, std::pow(2 * width, 0.75) * std::pow(rows, 0.25));
}

}  // namespace mercer

#include "methods/pieces.h"

#include <algorithm>
#include <cmath>

#include <array>
#include <atomic>
#include "compute/buffer.h"
#include "compute/heap.h"
#include "evaluate/claims.h"
#include "methods/constant.h"
#include "model/layout.h"

namespace mercer {
namespace {

/// The same model with its support numbered within the piece, if that has all of it.
std::optional<ModelParts> start_within(const ModelParts* start, Indices rows) {
  if (start == nullptr || std::ssize(start->support) > std::ssize(rows)) return std::nullopt;
  ModelParts own = *start;
  for (Index& row : own.support) {
    const auto found = std::ranges::lower_bound(rows, row);
    if (found == rows.end() || *found != row) return std::nullopt;
    row = found - rows.begin();
  }
  return own;
}

void renumber(Expansion& expansion, Indices rows) {
  for (Index& row : expansion.support) {
    if (row >= 0) row = rows[row];
  }
}

/// The other ranks wait, and tell the leader some ten times a second whether they were cancelled.
void on_leader_alone(const Job& job, const std::function<void(const Job&)>& work) {
  const Comm& comm = job.comm();
  if (comm.is_alone()) return work(job);
  std::atomic<bool> is_cancelled = false;
  const auto poll = [&](bool is_done) {
    const bool own = !comm.leads() && job.meter.interruption() == StopReason::cancelled;
    std::array flags{is_done ? 1.0 : 0.0, own ? 1.0 : 0.0};
    comm.add_up(flags);
    if (flags[1] > 0) is_cancelled = true;
    return flags[0] > 0;
  };
  if (!comm.leads()) {
    while (!poll(false)) {
    }
    return;
  }
  poll(false);
  Meter meter(job.meter, Limits{},
              {.cancel = &is_cancelled, .progress = [&](auto) { poll(false); }});
  work(job.within(job.limits, meter));
  poll(true);
}

}  // namespace

Piece copy_piece(const Job& job, const Rows& rows, bool for_all) {
  Meter unhurried;  // Even a constant needs it.
  const auto group_of = [&](Index row) { return rows.find_weight(row) > 0 ? 0 : -1; };
  return Deal(rows, 1, group_of, job.allocator(), unhurried).collect([&](Index rank) {
    return for_all || rank == 0 ? 0 : -1;
  });
}

Piece draw_piece(const Job& job, Index count, bool for_all, std::vector<Index> kept) {
  return copy_piece(job, thinned(job.rows, count, job.options.seed, false, std::move(kept)),
                    for_all);
}

std::vector<Index> rows_to_resume(const Job& job, Index count) {
  const bool has_room = job.start != nullptr && 2 * std::ssize(job.start->support) <= count;
  return has_room ? job.start->support : std::vector<Index>();
}

Fitted fit_piece(const Job& job, Piece piece, const Terms& terms, const Work& work) {
  Problem problem = job.rows.problem();
  const double size = to_double(piece.size());
  if (problem.lambda) *problem.lambda *= to_double(job.rows.total_rows()) / size;
  if (terms.keeps_lambda) {
    for (double& weight : piece.weights) weight *= to_double(job.facts.whole_rows) / size;
  }
  const Rows rows(piece.x, {piece.y, piece.weights, job.facts.targets}, problem,
                  job.rows.classes());
  Limits limits = terms.limits;
  limits.memory_bytes = job.footprint().limit_for_piece(piece.size(), terms.kept_bytes);
  Facts facts = facts_of(rows, limits.memory_bytes);
  facts.whole_rows = job.facts.whole_rows;
  Options options = job.options;
  options.memo = nullptr;
  options.landmarks.rows = terms.landmark_rows;
  Meter meter(job.meter, limits);
  std::optional<Oracle> oracle;
  const std::optional<ModelParts> start = start_within(job.start, piece.rows);
  const Job own{rows,
                facts,
                limits,
                options,
                meter,
                oracle,
                start ? &*start : nullptr,
                job.journal.within(piece.rows)};
  Fitted fitted;
  own.with_all_rows([&](const FitContext& context) { fitted = work(context); });
  if (limits.memory_bytes) return_free_memory();
  fitted.problem = job.rows.problem();
  fitted.training_rows = job.rows.total_rows();
  renumber(fitted, piece.rows);
  for (Expansion& cell : fitted.partition.cells) renumber(cell, piece.rows);
  return fitted;
}

Fitted broadcast(const Comm& comm, std::optional<Fitted> own, Index from) {
  if (comm.is_alone()) return std::move(own.value());
  std::string bytes =
      comm.rank() == from ? to_bytes(Model(static_cast<const ModelParts&>(own.value()))) : "";
  comm.broadcast(bytes, from);
  if (comm.rank() != from) own = Fitted{from_bytes(bytes).parts()};
  comm.follow_rank(from, own.value().outcome);
  return std::move(own.value());
}

Fitted fit_on_sample(const Job& job, Ceiling rows, const MethodSpec& spec, const Work& work) {
  const std::vector<Index> kept = rows_to_resume(job, spec.resumes ? rows.size : 0);
  const Rows drawn = thinned(job.rows, rows.size, job.options.seed, true, kept);
  Piece piece = copy_piece(job, drawn, false);
  Terms terms{.limits = job.left(), .keeps_lambda = spec.keeps_lambda};
  constexpr double time_before_sending = 0.97;
  if (terms.limits.seconds) *terms.limits.seconds *= time_before_sending;
  const Index count = piece.size();
  Fitted fitted;
  on_leader_alone(job,
                  [&](const Job& own) { fitted = fit_piece(own, std::move(piece), terms, work); });
  if (!job.comm().leads()) return broadcast(job.comm(), {});
  if (rows.size >= job.facts.whole_rows && count == job.facts.whole_rows) {
    // P is a mean over the rows of no weight too, which the piece lacks.
    Report& report = fitted.report;
    for (auto* claim :
         {&report.objective, &report.lower_bound, &report.gap, &report.training_loss}) {
      if (*claim) **claim *= to_double(count) / to_double(job.rows.total_rows());
    }
  } else {
    const double heavier =
        spec.keeps_lambda ? to_double(job.facts.whole_rows) / to_double(count) : 1;
    withdraw_claims(
        fitted, rows.limit,
        to_double(count) / to_double(job.rows.total_rows()) / drawn.overweight() / heavier);
    fitted.outcome.drawn_rows = count;
    fitted.outcome.outgrew_sample =
        spec.resumes && job.start != nullptr && kept.size() < job.start->support.size();
    // A one-class model grows with its rows' weight.
    if (job.rows.is_one_class()) scale(fitted, to_double(job.facts.rows) / to_double(count));
  }
  return broadcast(job.comm(), std::move(fitted));
}

Fitted fit_last_resort(const Job& job, Method method, StopReason limit) {
  const Index rows = std::min<Index>(job.footprint().rows_of_sample(), 20'000);
  Fitted fitted =
      fit_piece(job, copy_piece(job, thinned(job.rows, rows, job.options.seed, true), true), {},
                [&](const FitContext& context) { return fit_constant(context, method, limit); });
  withdraw_claims(fitted, limit, 0);
  return fitted;
}

std::optional<StopReason> fit_groups(const Job& job, Index groups,
                                     const std::function<Index(Index)>& group_of,
                                     const std::function<Fitted(Piece, Terms)>& fit_group,
                                     const std::function<void(Index, Index, Fitted)>& take) {
  const Comm& comm = job.comm();
  const auto run = [&] {
    job.meter.set_stage("dealing the rows");
    const Deal deal(job.rows, groups, group_of, job.allocator(), job.meter);
    std::vector<Index> order = all_indices(groups);
    std::erase_if(order, [&](Index group) { return deal.rows(group) == 0; });
    double all = 0;
    for (const Index group : order) all += to_double(deal.rows(group));
    double rows_left = all;
    Index kept_bytes = 0;  // The coefficients so far.
    for (Index first = 0; first < std::ssize(order); first += comm.size()) {
      job.meter.check();
      const Index count = std::min(comm.size(), std::ssize(order) - first);
      Piece piece = deal.collect([&](Index k) { return k < count ? order[first + k] : -1; });
      Limits limits = job.left();
      std::optional<Fitted> own;
      if (piece.size() > 0) {
        limits.evaluations = share_of(limits.evaluations, to_double(piece.size()) / rows_left);
        limits.rank = share_of(limits.rank, to_double(piece.size()) / all);
        // A little time is kept back for putting the model together.
        const double rounds = to_double(ceil_div(std::ssize(order) - first, comm.size()));
        if (limits.seconds) *limits.seconds *= 0.92 / rounds;
        own = fit_group(std::move(piece), {limits, kept_bytes});
      }
      for (Index k = 0; k < count; ++k) {
        Fitted part = broadcast(comm, k == comm.rank() ? std::exchange(own, {}) : std::nullopt, k);
        kept_bytes += 8 * std::ssize(part.support) + 8 * std::ssize(part.coefficients);
        for (const Expansion& cell : part.partition.cells) {
          kept_bytes += 8 * std::ssize(cell.support) + 8 * std::ssize(cell.coefficients) + 512;
        }
        const Index group = order[first + k];
        rows_left -= to_double(deal.rows(group));
        take(group, deal.rows(group), std::move(part));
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

}  // namespace mercer

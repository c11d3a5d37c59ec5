#include "methods/linear_model.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>

#include "compute/parallel.h"
#include "solvers/partial_cholesky.h"

namespace mercer {
namespace {

/// Below this many features, a sample of the rows with more of them does better.
constexpr Index useful_rank = 8;

/// Class pairs run at once, on a stored design. Targets take turns, and share their Hessian.
Index at_once(const TrainingData& set, const Comm& comm, bool is_stored) {
  return is_stored && set.classifies() && comm.is_alone() ? std::min(set.outputs(), thread_count())
                                                          : 1;
}

/// A generous count of the passes over a design that a solve takes.
Index passes(const TrainingSet& set) {
  const bool is_smooth = !LossFunction(set.problem().loss).dual(1).is_piecewise_linear();
  const Index each = set.is_ridge() || set.is_closed_form() ? 5 : is_smooth ? 30 : 60;
  return each * set.outputs_per_row() * (set.problem().radius ? 4 : 1);
}

/// Enough for either method's own needs at a small rank.
Index most_own_bytes(const FitContext& context, Index rank) {
  const MatrixView& x = context.set.x();
  const bool draws = context.options.method == Method::features;
  const Index width = context.set.is_precomputed() ? 1 : draws ? x.columns() : stored_per_row(x);
  return 8 * (5 * rank + 64) * width + Design::working_bytes(rank, false) + (Index{1} << 19);
}

}  // namespace

Ceiling plan_rows(const FitContext& context) {
  Ceiling rows{context.all_rows()};
  if (context.options.certified) return rows;
  if (context.limits.memory_bytes) {
    const auto fits = [&](Index n) {
      return DesignPlan(context, n, [&](Index rank) { return most_own_bytes(context, rank); })
          .can_store(useful_rank);
    };
    rows.cap(largest(rows.size, fits), StopReason::memory_limit);
  }
  const std::optional<Index> budget = context.meter.evaluations_left();
  if (!budget) return rows;
  // Left to choose, it reaches the rank that it is given before it reaches for all the rows.
  const bool keeps_rank = context.options.method == Method::automatic && context.limits.rank;
  const Index wanted =
      keeps_rank ? std::max<Index>(context.limits.rank.value_or(0), 1) : useful_rank;
  if (*budget / wanted < rows.size) {
    const auto balanced = static_cast<Index>(std::sqrt(useful_rank * static_cast<double>(*budget)));
    rows.cap(keeps_rank ? std::max(balanced / 2, *budget / wanted) : balanced, StopReason::budget);
  }
  return rows;
}

Index least_for_design(const FitContext& context) {
  const DesignPlan plan(context,
                        context.options.certified ? context.all_rows() : context.least_rows(),
                        [&](Index rank) { return most_own_bytes(context, rank); });
  return context.footprint.limit() - plan.spare_bytes(useful_rank, true);
}

DesignRows::DesignRows(const FitContext& context, const Examples& examples)
    : data_(examples.set()),
      examples_(&examples),
      size_(examples.size()),
      all_(std::ssize(examples.set().weighted_rows())),
      free_bytes_(context.footprint.for_design(size_)) {}

std::vector<Index> DesignRows::in_data(Indices rows) const {
  return are_examples() ? gather(examples_->rows(), rows) : std::vector(rows.begin(), rows.end());
}

DesignPlan::DesignPlan(const FitContext& context, Index examples,
                       std::function<Index(Index)> own_bytes)
    : context_(context),
      examples_(examples),
      free_bytes_(context.footprint.for_design(examples)),
      own_bytes_(std::move(own_bytes)) {}

DesignPlan::DesignPlan(const FitContext& context, const DesignRows& rows,
                       std::function<Index(Index)> own_bytes)
    : context_(context),
      examples_(rows.size()),
      free_bytes_(rows.free_bytes()),
      comm_(rows.comm()),
      own_bytes_(std::move(own_bytes)) {}

Index DesignPlan::spare_bytes(Index rank, bool is_stored) const {
  const TrainingSet& set = context_.set;
  if (rank > Index{1} << 24) return -1;
  const Index solving = at_once(set, comm_, is_stored) *
                        (Hessian::bytes(rank) + Design::working_bytes(rank, is_stored));
  return free_bytes_ - solving - 8 * set.outputs() * rank - own_bytes_(rank) -
         (is_stored ? PartialCholesky<double>::bytes(examples_, rank) : 0);
}

Ceiling DesignPlan::most(Ceiling wanted) const {
  wanted.cap(context_.limits.rank, StopReason::rank);
  const auto within = [&](bool is_stored) {
    Ceiling rank = wanted;
    if (const auto left = context_.meter.evaluations_left()) {
      rank.cap(*left / examples_ / (is_stored ? 1 : passes(context_.set)), StopReason::budget);
    }
    rank.cap(largest(rank.size, [&](Index r) { return spare_bytes(r, is_stored) >= 0; }),
             StopReason::memory_limit);
    return rank;
  };
  const Ceiling stored = within(true);
  const Ceiling streamed = within(false);
  return streamed.size > stored.size ? streamed : stored;
}

StoredDesign::StoredDesign(const Design& streamed, Index rows, Meter& meter)
    : values_(rows * streamed.rank()), design_(values_.data(), streamed.rank(), streamed.rank()) {
  const Index rank = streamed.rank();
  const auto keep = [&](std::span<const double* const> lines, Index first) {
    for (const double* line : lines) std::copy_n(line, rank, values_.data() + first++ * rank);
  };
  streamed.read(all_indices(rows), keep, meter);
}

LinearFit fit_linear(const FitContext& context, const DesignRows& rows, const Design& design,
                     const NormBound& norm_bound) {
  const TrainingData& set = rows.data();
  const Index count = set.outputs();
  const Index rank = design.rank();
  LinearFit fit{std::vector<double>(count * rank),
                std::vector<double>(count),
                {.rows_used = rows.used(), .iterations = std::vector<Index>(count)},
                {}};
  std::vector<Bounds> bounds(count);
  std::vector<StopReason> stops(count);
  std::vector<double> squares(count);
  const bool takes_turns = at_once(set, rows.comm(), design.is_stored()) == 1;
  std::atomic<Index> finished = 0;
  context.meter.set_stage("solving");
  parallel_for(count, takes_turns ? count : 1, [&](Index begin, Index end) {
    Hessian hessian(design, set.problem().intercept,
                    set.is_ridge() ? 3 * (set.classifies() ? 1 : count) : 1, rows.comm());
    for (Index index = begin; index < end; ++index) {
      const Output output = rows.output(index);
      const Subproblem& problem = output.problem;
      // An output may take half as much again as its share, as some are harder than others.
      Meter share(context.meter,
                  takes_turns ? std::min(1.0, 1.5 / static_cast<double>(count - index)) : 1);
      const SolverSettings settings{
          .tolerance = context.options.tolerance,
          .max_iterations = context.options.max_iterations,
          .journal = context.journal.within(std::array{index, rank, rows.used()})};
      const LinearIterate at =
          solve_primal(design, output.examples, problem, settings, hessian, share);
      std::ranges::copy(at.weights, fit.weights.begin() + index * rank);
      fit.intercepts[index] = at.intercept;
      fit.report.iterations[index] = at.iterations;
      stops[index] = at.stop;
      const double loss = problem.total_loss(at.values, at.intercept);
      bounds[index] = {
          .objective = loss + dot(at.weights.data(), at.weights.data(), rank) / (2 * problem.c),
          .loss = loss,
          .lower = dual_bound(problem, at.duals, norm_bound(output, at), at.intercept).value};
      squares[index] = rows.comm().sum(dot(at.duals.data(), at.duals.data(), problem.size()));
      context.meter.set_progress(static_cast<double>(++finished) / static_cast<double>(count));
    }
  });
  for (Index index = 0; index < count; ++index) {
    fit.bounds += bounds[index];
    fit.report.stop_reason = graver(fit.report.stop_reason, stops[index]);
    fit.squared_duals += squares[index];
  }
  return fit;
}

}  // namespace mercer

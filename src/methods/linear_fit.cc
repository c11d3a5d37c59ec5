#include "methods/linear_fit.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>

#include "compute/parallel.h"
#include "solvers/few_rows.h"

namespace mercer {

Index designs_at_once(const Facts& facts, Index ranks, bool is_stored) {
  return is_stored && facts.classifies() && ranks == 1 ? std::min(facts.outputs(), facts.threads)
                                                       : 1;
}

StoredDesign::StoredDesign(const Design& streamed, Index rows, Meter& meter)
    : values_(rows * streamed.rank()), design_(values_.data(), streamed.rank(), streamed.rank()) {
  const Index rank = streamed.rank();
  const auto keep = [&](std::span<const double* const> kernel_rows, Index first) {
    for (const double* kernel_row : kernel_rows)
      std::copy_n(kernel_row, rank, values_.data() + first++ * rank);
  };
  streamed.read(all_indices(rows), keep, meter);
}

LinearFit fit_linear(const FitContext& context, const SolverRows& rows, const Design& design,
                     const NormBound& norm_bound) {
  const Rows& set = rows.data();
  const Index count = set.outputs();
  const Index rank = design.rank();
  LinearFit fit{std::vector<double>(count * rank),
                std::vector<double>(count),
                {.rows_used = rows.used(), .iterations = std::vector<Index>(count)},
                {}};
  std::vector<Bounds> bounds(count);
  std::vector<StopReason> stops(count);
  std::vector<double> squares(count);
  const bool takes_turns =
      designs_at_once(context.footprint.facts(), rows.comm().size(), design.is_stored()) == 1;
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
      std::optional<LinearIterate> solved;
      if (context.footprint.facts().has_tiny_pairs() && !settings.max_iterations) {
        solved = solve_few_rows(design, output.examples, problem,
                                primal_goal(problem, settings.tolerance), share);
      }
      const LinearIterate at =
          solved ? std::move(*solved)
                 : solve_primal(design, output.examples, problem, settings, hessian, share);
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

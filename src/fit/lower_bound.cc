#include "fit/lower_bound.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "data/matrix_builder.h"
#include "fit/group_bound.h"
#include "methods/outputs.h"
#include "solvers/dual.h"
#include "solvers/hessian.h"
#include "solvers/nu.h"

namespace mercer {
namespace {

Bounds sum_of(const std::vector<Bounds>& bounds) {
  Bounds sum;
  for (const Bounds& one : bounds) sum += one;
  return sum;
}

/// At a kink the slope is open, and the model's own coefficient settles it.
void answer_values(const Subproblem& problem, std::span<const double> values, double intercept,
                   std::span<double> coefficients) {
  const double c = std::isfinite(problem.c) ? problem.c : 1;
  const double spread = problem.spread();
  const double softness = spread > 0 ? spread / 20 : 1;
  for (Index i = 0; i < problem.size(); ++i) {
    const DualTerm term = problem.term(i);
    const double unit = c * problem.weights[i];
    const double anchor = std::clamp(coefficients[i] / unit, term.lower, term.upper);
    coefficients[i] = unit * term.response(values[i] + intercept, anchor, softness).t;
  }
}

std::vector<double> answering_point(const Subproblem& problem, const Iterate& model) {
  if (problem.form != Form::plain) return mass_on_worst_rows(problem, model);
  std::vector<double> point = model.coefficients;
  answer_values(problem, model.values, model.intercept, point);
  return point;
}

bool is_feasible(const Subproblem& problem, const std::vector<double>& coefficients) {
  std::vector<double> feasible = coefficients;
  problem.make_feasible(feasible);
  return std::ranges::equal(feasible, coefficients, [](double a, double b) {
    return std::abs(a - b) <= 1e-10 * std::abs(b);
  });
}

Iterate starting_point(const Evaluation& evaluation, const Output& output, Index index,
                       Gram& gram) {
  Iterate own = evaluation.point(output, index).iterate();
  if (evaluation.is_dual_point() && is_feasible(output.problem, own.coefficients)) return own;
  // A nu-SVC's model is a multiple of its dual point.
  const bool is_multiple = evaluation.is_dual_point() && output.problem.has_fixed_mass() &&
                           std::isfinite(bounds_of(output.problem, own, 0).lower);
  Iterate point = start_from(gram, output.problem,
                             is_multiple ? own.coefficients : answering_point(output.problem, own));
  point.intercept = own.intercept;
  return point;
}

/// At least aᵀKa, unless the budget forbids it. Each rank's rows with a ≠ 0 go to all the ranks,
/// some thousands at a time.
std::optional<double> norm_in_passes(const Job& job, const SolverRows& shard, const Output& output,
                                     const RowVector<double>& a) {
  const Comm& comm = job.comm();
  const MatrixView& x = job.rows.x();
  WeightedRows own(output.problem.size(), job.allocator());
  for (Index k = 0; k < output.problem.size(); ++k)
    own.add(shard.in_data(output.examples[k]), a[k]);
  const std::vector<double> counts = comm.each(static_cast<double>(own.size()));
  const double total = std::reduce(counts.begin(), counts.end());
  if (const auto left = job.left().evaluations; left && static_cast<double>(*left) < total * total)
    return std::nullopt;
  const Index step = std::clamp<Index>(job.footprint().rows_within(0.25, 6, 0), 1, 4096);
  RowVector<double> terms(own.size(), job.allocator());
  for (Index rank = 0; rank < comm.size(); ++rank) {
    for (Index first = 0; first < static_cast<Index>(counts[rank]); first += step) {
      std::string parcel;
      if (rank == comm.rank()) {
        const Index count = std::min(step, own.size() - first);
        put_values(parcel, std::span<const double>(own.weights).subspan(first, count));
        put_matrix(parcel, take_rows(x, Indices(own.rows).subspan(first, count)));
      }
      comm.broadcast(parcel, rank);
      std::string_view bytes = parcel;
      Expansion part{.coefficients = take_values<double>(bytes), .intercepts = {0}};
      part.support_vectors = take_matrix(bytes);
      const auto add = [&](Index row, auto values, auto variances) {
        const Index k = std::ranges::lower_bound(own.rows, row) - own.rows.begin();
        terms[k] += own.weights[k] * values[0] +
                    std::abs(own.weights[k]) * error_deviations * std::sqrt(variances[0]);
      };
      ExpansionPredictor(part, job.rows.problem().kernel)
          .evaluate(x, own.rows, Precision::float64, job.meter, add);
    }
  }
  return std::max(0.0, comm.sum(std::reduce(terms.begin(), terms.end())));
}

}  // namespace

Measured bound_by_solvers(const FitContext& context, const Examples& examples,
                          const Evaluation& evaluation, bool tightens) {
  std::vector<Bounds> bounds = evaluation.bounds();
  tightens = tightens && !context.footprint.refuses(context.footprint.least(examples.size()));
  if (!tightens && evaluation.is_dual_point() && std::isfinite(sum_of(bounds).lower)) {
    return {sum_of(bounds)};
  }
  bool has_groups = false;
  if (tightens) {
    const std::vector<double> clearances = evaluation.clearances();
    const GroupBound groups = bound_by_groups(
        context, examples, {clearances, evaluation.model(), true, evaluation.used_memo()});
    for (std::size_t k = 0; k < bounds.size(); ++k)
      bounds[k].lower = std::max(bounds[k].lower, groups.lowers[k]);
    has_groups = groups.has_solved;
    if (!groups.lacks_memory)
      return {sum_of(bounds), !has_groups && !evaluation.is_dual_point(), true};
  }
  Gram gram = context.oracle.gram(examples.rows(), context.meter);

  std::atomic<bool> is_short = false;
  const auto take_bound = [&](const Output& output, Index index, const Iterate& point) {
    const bool has_started = std::ssize(point.coefficients) == output.problem.size();
    if (!has_started) is_short = true;
    if (!has_started || !point.has_values) return;
    if (is_clearly_negative(point)) context.oracle.report_indefinite();
    double& lower = bounds[index].lower;
    lower = std::max(lower, bounds_of(output.problem, point, error_deviations).lower);
  };
  const auto start = [&](const Output& output, Index index, Gram& own) {
    Iterate point = starting_point(evaluation, output, index, own);
    take_bound(output, index, point);
    return point;
  };
  if (tightens) {
    solve_outputs(examples, gram, settings_to_tighten(context, gram.size(), false),
                  {start, take_bound});
  }
  for (Index index = 0; !tightens && index < context.set.outputs(); ++index) {
    const Output output = examples.output(index);
    Gram own = gram.view(output.examples, context.meter);
    try {
      start(output, index, own);
    } catch (const Interrupted&) {
      is_short = true;
    }
  }
  return {sum_of(bounds), is_short && !has_groups, tightens};
}

Measured bound_in_passes(const Job& job, const SolverRows& shard, const Evaluation& evaluation) {
  std::vector<Bounds> bounds = evaluation.bounds();
  bool is_short = false;
  for (Index index = 0; index < job.rows.outputs(); ++index) {
    double& lower = bounds[index].lower;
    if (evaluation.is_dual_point() && std::isfinite(lower)) continue;
    const Output output = shard.output(index);
    Evaluation::Point at = evaluation.point(output, index);
    answer_values(output.problem, at.values, at.intercept, at.coefficients);
    output.problem.make_feasible(at.coefficients);
    if (const std::optional<double> norm = norm_in_passes(job, shard, output, at.coefficients)) {
      lower =
          std::max(lower, dual_bound(output.problem, at.coefficients, *norm, at.intercept).value);
    } else {
      is_short = true;
    }
  }
  return {sum_of(bounds), is_short};
}

}  // namespace mercer

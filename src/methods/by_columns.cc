#include "methods/by_columns.h"

#include <algorithm>
#include <cmath>

#include "evaluate/claims.h"
#include "gram/linear.h"
#include "model/problem.h"
#include "solvers/column_newton.h"
#include "solvers/column_ridge.h"
#include "solvers/ridge.h"

namespace mercer {
namespace {

/// The factor takes some columns³ flops, and this many take seconds.
constexpr Index most_columns_to_factor = 4096;
/// Below this share, the dual's answer is as good as any.
constexpr double harmless_rounding = 1e-8;

double largest_cost(const Rows& set) {
  double c = cost_of(set.problem(), set.rows(), 0);
  for (Index target = 1; target < set.given_targets().columns; ++target) {
    c = std::max(c, cost_of(set.problem(), set.rows(), target));
  }
  return c;
}

bool suits_columns(const Rows& set) {
  const Problem& problem = set.problem();
  if (!std::holds_alternative<Linear>(problem.kernel) || problem.nu || problem.radius ||
      !set.comm().is_alone() || set.is_closed_form() ||
      set.x().columns() > most_columns_to_factor) {
    return false;
  }
  // With no penalty, only least squares on enough rows has a single solution.
  return std::isfinite(largest_cost(set)) ||
         (set.is_ridge() && set.x().columns() < set.total_weighted());
}

bool affords_columns(const Job& job) {
  const Facts& facts = job.facts;
  const Footprint footprint = job.footprint();
  const Index bytes = footprint.least(facts.rows) + 8 * facts.outputs() * facts.columns +
                      (facts.is_ridge() ? ColumnFactor::bytes(facts.columns)
                                        : column_newton_bytes(facts.rows, facts.columns));
  return bytes <= footprint.limit() && job.limits.rank.value_or(facts.outputs()) >= facts.outputs();
}

/// Throws Interrupted.
std::vector<ColumnWeights> solve_each_loss(const FitContext& context, const Examples& examples) {
  std::vector<ColumnWeights> solutions;
  for (Index index = 0; index < context.set.outputs(); ++index) {
    const Output output = examples.output(index);
    solutions.push_back(
        solve_column_newton(context.set.x(), gather(examples.rows(), output.examples),
                            output.problem, context.options.tolerance, context.meter));
  }
  return solutions;
}

/// Empty if a factor is of no use. Throws Interrupted.
std::vector<ColumnWeights> solve_each_ridge(const FitContext& context, const Examples& examples) {
  const TrainingSet& set = context.set;
  const double tolerance = context.options.tolerance.value_or(default_ridge_tolerance);
  std::vector<ColumnWeights> solutions;
  std::optional<ColumnFactor> factor;
  double factored_c = 0;
  double error = 0;
  for (Index index = 0; index < set.outputs(); ++index) {
    const Output output = examples.output(index);
    const Subproblem& problem = output.problem;
    const std::vector<Index> rows = gather(examples.rows(), output.examples);
    if (!factor || set.classifies() || problem.c != factored_c) {
      factored_c = problem.c;
      error = factor
                  .emplace(set.x(), rows, problem.weights, problem.has_intercept,
                           1 / (2 * problem.c), context.meter)
                  .relative_error(context.meter);
    }
    if (!(error < 0.01)) return {};
    solutions.push_back(
        solve_column_ridge(*factor, error, set.x(), rows, problem, tolerance, context.meter));
  }
  return solutions;
}

ExactFit model_of_weights(const Examples& examples, const std::vector<ColumnWeights>& solutions) {
  const TrainingSet& set = examples.set();
  Fitted parts{set.blank_model()};
  Report& report = parts.report = {.rows_used = examples.row_count(), .holds_weights = true};
  std::vector<double> weights;
  Bounds total;
  for (Index index = 0; index < set.outputs(); ++index) {
    const ColumnWeights& solution = solutions[index];
    weights.insert(weights.end(), solution.weights.begin(), solution.weights.end());
    parts.intercepts[index] = solution.intercept;
    total += solution.bounds;
    report.stop_reason = graver(report.stop_reason, solution.stop);
    report.iterations.push_back(solution.iterations);
    const double c = cost_of(set.problem(), set.rows(), set.classifies() ? 0 : index);
    report.dual_objectives.push_back(std::isfinite(c) ? c * solution.bounds.lower : 0);
  }
  set_linear_weights(parts, weights, set.x());
  parts.outcome.gap.missing = state_bounds(report, total, set.rows(), true);
  return {std::move(parts), total};
}

/// A ridge's dual is off by about rounding/√rows of the residuals, which are seldom below 10⁻⁴ of
/// the targets. It would factor the rows' matrix, more than once, before it gave up.
bool is_hopeless(const Job& job) {
  const double tolerance = job.options.tolerance.value_or(default_ridge_tolerance);
  const double rows = static_cast<double>(job.facts.rows);
  return job.facts.columns < job.facts.rows &&
         dual_rounding(job.rows, largest_cost(job.rows)) >
             std::max(harmless_rounding, 1e4 * tolerance * std::sqrt(rows));
}

bool calls_for_columns(const Job& job, const Report& dual) {
  const bool is_stuck =
      dual.stop_reason == StopReason::precision ||
      (dual.stop_reason == StopReason::iteration_limit && !job.options.max_iterations);
  if (!is_stuck) return false;
  if (job.rows.is_ridge()) return strains_dual_ridge(job.rows);
  // A machine that is within a hundredth of its optimum keeps its support vectors.
  return dual.gap.value_or(infinity) > 0.01 * dual.objective.value_or(0);
}

}  // namespace

double dual_rounding(const Rows& set, double c) {
  if (!set.is_ridge() || !suits_columns(set)) return 0;
  double trace = 0;
  for (Index row = 0; row < set.rows(); ++row) {
    const double weight = std::max(0.0, set.find_weight(row));
    for_each_nonzero(set.x(), row, [&](Index, double value) { trace += weight * value * value; });
  }
  return trace > 0 ? epsilon(Precision::float64) * trace * 2 * c : 0;
}

bool strains_dual_ridge(const Rows& set) {
  return dual_rounding(set, largest_cost(set)) > harmless_rounding;
}

std::optional<ExactFit> fit_by_columns(const Job& job) {
  std::optional<ExactFit> fit;
  if (!suits_columns(job.rows) || !affords_columns(job)) return fit;
  job.meter.set_stage("solving");
  try {
    job.with_all_rows([&](const FitContext& context) {
      const Examples examples(context.set, {context.set.weighted_rows()});
      const std::vector<ColumnWeights> solutions = context.set.is_ridge()
                                                       ? solve_each_ridge(context, examples)
                                                       : solve_each_loss(context, examples);
      if (!solutions.empty()) fit = model_of_weights(examples, solutions);
    });
  } catch (const Interrupted&) {  // The caller has the dual's answer, or can get it.
  }
  return fit;
}

Fitted fit_despite_rounding(const Job& job, const std::function<Fitted()>& dual) {
  if (!suits_columns(job.rows) || job.options.max_iterations == 0) return dual();
  std::optional<Fitted> first;
  if (!is_hopeless(job)) {
    first = dual();
    if (!calls_for_columns(job, first->report)) return std::move(*first);
  }
  std::optional<ExactFit> fit = fit_by_columns(job);
  if (!fit) return first ? std::move(*first) : dual();
  const Report& report = fit->model.report;
  const bool is_worse = first && report.stop_reason != StopReason::converged &&
                        first->report.gap.value_or(infinity) < report.gap.value_or(infinity);
  return is_worse ? std::move(*first) : std::move(fit->model);
}

}  // namespace mercer

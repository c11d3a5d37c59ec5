#include "methods/by_columns.h"

#include <algorithm>
#include <cmath>

#include "gram/linear.h"
#include "methods/landmarks.h"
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
constexpr const char* by_columns_note =
    "The solver could not reach its tolerance with coefficients on the rows, so the model holds "
    "the columns' weights, as one support vector for each output.";

double largest_cost(const TrainingSet& set) {
  double c = cost_of(set.problem(), set.rows(), 0);
  for (Index target = 1; target < set.given_targets().columns; ++target) {
    c = std::max(c, cost_of(set.problem(), set.rows(), target));
  }
  return c;
}

bool suits_columns(const TrainingSet& set) {
  const Problem& problem = set.problem();
  if (!std::holds_alternative<Linear>(problem.kernel) || problem.nu || problem.radius ||
      set.is_closed_form() || set.x().columns() > most_columns_to_factor) {
    return false;
  }
  // With no penalty, only least squares on enough rows has a single solution.
  return std::isfinite(largest_cost(set)) ||
         (set.is_ridge() && set.x().columns() < set.total_weighted());
}

bool affords_columns(const FitContext& context) {
  const TrainingSet& set = context.set;
  const Index columns = set.x().columns();
  const Index bytes = context.footprint.least(context.all_rows()) + 8 * set.outputs() * columns +
                      (set.is_ridge() ? ColumnFactor::bytes(columns)
                                      : column_newton_bytes(context.all_rows(), columns));
  return !context.oracle.is_remote() && bytes <= context.footprint.limit() &&
         context.limits.rank.value_or(set.outputs()) >= set.outputs();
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
  ModelParts parts = set.blank_model();
  Report& report = parts.report = {.rows_used = examples.row_count()};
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
  state_bounds(report, total, set.rows(), true);
  report.notes.emplace_back(by_columns_note);
  return {std::move(parts), total};
}

bool asks_for_exact_model(const FitContext& context) {
  const Options& options = context.options;
  const Method method = options.method;
  const bool is_exact = method == Method::automatic || method == Method::exact ||
                        (method <= Method::average && !has_limit(context.limits));
  return is_exact && !has_landmarks(options.landmarks) && options.max_iterations.value_or(1) > 0;
}

/// A ridge's dual is off by about rounding/√rows of the residuals, which are seldom below 10⁻⁴ of
/// the targets. It would factor the rows' matrix, more than once, before it gave up.
bool is_hopeless(const FitContext& context) {
  const double tolerance = context.options.tolerance.value_or(default_ridge_tolerance);
  const Index rows = context.all_rows();
  return asks_for_exact_model(context) && context.set.x().columns() < rows &&
         dual_rounding(context.set, largest_cost(context.set)) >
             std::max(harmless_rounding, 1e4 * tolerance * std::sqrt(static_cast<double>(rows)));
}

}  // namespace

double dual_rounding(const TrainingSet& set, double c) {
  if (!set.is_ridge() || !suits_columns(set)) return 0;
  double trace = 0;
  for (const Index row : set.weighted_rows()) {
    for_each_nonzero(set.x(), row,
                     [&](Index, double value) { trace += set.weight(row) * value * value; });
  }
  return trace > 0 ? epsilon(Precision::float64) * trace * 2 * c : 0;
}

bool strains_dual_ridge(const TrainingSet& set) {
  return dual_rounding(set, largest_cost(set)) > harmless_rounding;
}

bool is_by_columns(const ModelParts& model) {
  return std::ranges::count(model.report.notes, by_columns_note) > 0;
}

std::optional<ExactFit> fit_by_columns(const FitContext& context) {
  if (!suits_columns(context.set) || !affords_columns(context)) return std::nullopt;
  context.meter.set_stage("solving");
  const Examples examples(context.set, {context.set.weighted_rows()});
  try {
    const std::vector<ColumnWeights> solutions = context.set.is_ridge()
                                                     ? solve_each_ridge(context, examples)
                                                     : solve_each_loss(context, examples);
    if (!solutions.empty()) return model_of_weights(examples, solutions);
  } catch (const Interrupted&) {  // The caller has the dual's answer, or can get it.
  }
  return std::nullopt;
}

bool calls_for_columns(const FitContext& context, const Report& dual) {
  const bool is_stuck =
      dual.stop_reason == StopReason::precision ||
      (dual.stop_reason == StopReason::iteration_limit && !context.options.max_iterations);
  if (!is_stuck || !asks_for_exact_model(context)) return false;
  if (context.set.is_ridge()) return strains_dual_ridge(context.set);
  // A machine that is within a hundredth of its optimum keeps its support vectors.
  return suits_columns(context.set) &&
         dual.gap.value_or(infinity) > 0.01 * dual.objective.value_or(0);
}

ModelParts fit_despite_rounding(const FitContext& context,
                                const std::function<ModelParts(const FitContext&)>& dual) {
  std::optional<ModelParts> first;
  if (!is_hopeless(context)) {
    first = dual(context);
    if (!calls_for_columns(context, first->report)) return std::move(*first);
  }
  std::optional<ExactFit> fit = fit_by_columns(context);
  if (!fit) return first ? std::move(*first) : dual(context);
  Report& report = fit->model.report;
  if (first && report.stop_reason != StopReason::converged &&
      first->report.gap.value_or(infinity) < report.gap.value_or(infinity)) {
    return std::move(*first);
  }
  if (context.options.method == Method::automatic && has_limit(context.limits)) {
    report.reason = "Chose exact, as the limits allow it.";
  }
  return std::move(fit->model);
}

}  // namespace mercer

#include "methods/exact.h"

#include <algorithm>
#include <cmath>

#include "kernels/kernels.h"
#include "methods/calibrator.h"
#include "methods/constant.h"
#include "methods/outputs.h"
#include "solvers/box_qp.h"
#include "solvers/dual.h"

namespace mercer {
namespace {

/// So few take only milliseconds either way, and float64 gives the sharper gap.
constexpr Index few_rows = 1000;

/// Whether many small class pairs would spend longer starting on their blocks than one triangle of
/// the whole matrix takes.
bool is_faster_retained(const FitContext& context) {
  const Index rows = context.all_rows();
  return context.set.class_count() > 3 && rows <= few_rows && !context.set.is_closed_form() &&
         has_formula(context.set.problem().kernel) && !context.oracle.is_expensive() &&
         !context.meter.evaluations_left() && context.footprint.can_retain(rows);
}

SolverSettings solver_settings(const FitContext& context, Index rows, ExactPlan plan) {
  const Options& options = context.options;
  return {.tolerance = options.tolerance,
          .max_iterations = options.max_iterations,
          .shrinking = options.shrinking,
          .float64 = options.float64 || rows <= few_rows,
          .seed = options.seed,
          .memory_bytes = context.footprint.for_solvers(rows, plan.retain),
          .cache_bytes = options.cache_bytes,
          .reserve_for_values = plan.is_last_resort,
          .keeps_cache = plan.calibrator != nullptr,
          .is_semidefinite = context.oracle.is_semidefinite()};
}

struct Outcome {
  std::optional<StopReason> stop;  ///< Empty if the solver never started.
  std::optional<Bounds> bounds;
  double tolerance = infinity;
  double dual_objective = 0;
  double learned = 0;
  bool lacks_margin = false;
};

StopReason overall_stop(const std::vector<Outcome>& outcomes, Meter& meter) {
  StopReason stop = StopReason::converged;
  for (const Outcome& outcome : outcomes) {
    if (!outcome.stop) return meter.interruption().value_or(StopReason::cancelled);
    stop = graver(stop, *outcome.stop);
  }
  return stop;
}

std::optional<Bounds> total_bounds(const std::vector<Outcome>& outcomes) {
  Bounds total;
  for (const Outcome& outcome : outcomes) {
    if (!outcome.bounds) return std::nullopt;
    total += *outcome.bounds;
  }
  return total;
}

void state_gap(const FitContext& context, const std::optional<Bounds>& total, Report& report) {
  const bool is_semidefinite = context.oracle.is_semidefinite();
  if (total || !is_semidefinite) {
    state_bounds(report, total.value_or(Bounds{}), context.set.rows(), is_semidefinite);
  } else if (context.set.is_closed_form() && report.stop_reason == StopReason::converged) {
    report.gap = 0;
    report.notes.emplace_back(
        "The linear loss's optimum takes no evaluation, but its objective takes a pass; certify "
        "gives it.");
  } else {
    report.notes.emplace_back("The fit stopped before it could measure its gap; certify can.");
  }
}

void state_outputs(const TrainingSet& set, const std::vector<Outcome>& outcomes, Report& report) {
  const Problem& problem = set.problem();
  const bool has_duals = (report.method == Method::exact || set.is_ridge()) && !problem.radius &&
                         total_bounds(outcomes);
  for (const Outcome& outcome : outcomes) {
    if (has_duals) report.dual_objectives.push_back(outcome.dual_objective);
    if (!problem.nu || set.is_one_class()) continue;
    const bool has_margin = set.classifies() && outcome.learned > 0;
    report.equivalents.push_back(has_margin ? 1 / outcome.learned : outcome.learned);
  }
  if (std::ranges::none_of(outcomes, &Outcome::lacks_margin)) return;
  report.warnings.emplace_back(
      "The classes overlap too much for so small a nu: the margin is within the tolerance of 0, so "
      "the model is largely arbitrary. Raise nu.");
}

/// A one-class model grows with its rows' weight, so a sample's is scaled to stand for them all.
void scale_to_whole(const Examples& examples, ModelParts& model) {
  const TrainingSet& set = examples.set();
  double whole = 0;
  for (const Index row : set.weighted_rows()) whole += set.weight(row);
  const double factor = whole / mass_of(examples.output(0).problem.weights);
  for (double& a : model.coefficients) a *= factor;
  model.intercepts[0] *= factor;
}

}  // namespace

bool should_retain(const FitContext& context, Index rows) {
  if (context.set.is_closed_form() || !context.footprint.can_retain(rows)) return false;
  const std::optional<Index> left = context.meter.evaluations_left();
  if (left && *left < Gram::triangle_cost(rows)) return false;
  if (context.oracle.is_expensive() && context.set.is_ridge()) return true;
  return left && static_cast<double>(*left) < ample_passes * static_cast<double>(rows * rows);
}

ExactFit fit_exact(const FitContext& context, const Sample& sample, ExactPlan plan) {
  context.meter.set_stage("preparing");
  const Examples examples(context.set, sample);
  Gram gram = context.oracle.gram(examples.rows(), context.meter);
  if (plan.retain) {
    context.meter.set_stage("computing the kernel");
    try {
      gram.retain();
    } catch (const Interrupted&) {  // The solvers will meet the same limit, and report it.
    }
  }
  return solve_examples(context, examples, gram, plan);
}

ExactFit solve_examples(const FitContext& context, const Examples& examples, Gram& gram,
                        ExactPlan plan) {
  const TrainingSet& set = context.set;
  const Index width = examples.size();
  context.oracle.examine(gram);
  const bool has_start = plan.start != nullptr && !set.is_closed_form();
  std::vector<double> coefficients = has_start ? examples.table_of(*plan.start)
                                               : std::vector<double>(set.outputs_per_row() * width);
  SolverSettings settings = solver_settings(context, width, plan);
  // Under a budget, a sample grows by what its solves find, so they must run as they did before.
  if (examples.is_whole() || !context.meter.evaluations_left())
    settings.journal = context.journal.within(examples.rows());
  std::vector<double> intercepts =
      has_start ? plan.start->intercepts : std::vector<double>(set.outputs());
  std::vector<Index> iterations(set.outputs());
  std::vector<Outcome> outcomes(set.outputs());

  OutputHooks hooks;
  if (has_start) {
    hooks.start = [&](const Output& output, Index /*index*/, Gram& own) {
      return start_from(own, output.problem, output.read(coefficients, width));
    };
  }
  hooks.finish = [&](const Output& output, Index index, const Iterate& iterate) {
    outcomes[index].stop = iterate.stop;
    outcomes[index].tolerance = box_tolerance(output.problem, settings);
    if (std::ssize(iterate.coefficients) < output.problem.size()) return;
    for (Index k = 0; k < output.problem.size(); ++k) {
      coefficients[output.place(k, width)] = iterate.coefficients[k];
    }
    intercepts[index] = iterate.intercept;
    iterations[index] = iterate.iterations;
    outcomes[index].learned = iterate.learned;
    outcomes[index].lacks_margin = iterate.lacks_margin;
    if (!iterate.has_values) return;
    outcomes[index].dual_objective = dual_objective(output.problem, iterate);
    outcomes[index].bounds = bounds_of(output.problem, iterate, error_deviations);
    if (is_clearly_negative(iterate)) context.oracle.report_indefinite();
  };
  if (plan.calibrator != nullptr) {
    hooks.follow =
        std::bind_front(&Calibrator::cross_validate, plan.calibrator, std::cref(examples));
  }
  solve_outputs(examples, gram, settings, hooks);

  ExactFit fit{examples.model(coefficients, std::move(intercepts)), total_bounds(outcomes)};
  if (!set.is_ridge() && !context.options.float64) {
    fit.model.prediction_tolerance =
        std::min(1.0, std::ranges::min(outcomes, {}, &Outcome::tolerance).tolerance);
  }
  fit.model.report = {.method = examples.is_whole() ? Method::exact : Method::subsample,
                      .stop_reason = overall_stop(outcomes, context.meter),
                      .rows_used = examples.row_count(),
                      .iterations = std::move(iterations)};
  state_outputs(set, outcomes, fit.model.report);
  if (set.is_one_class() && !examples.is_whole()) scale_to_whole(examples, fit.model);
  if (examples.is_whole()) state_gap(context, fit.bounds, fit.model.report);
  return fit;
}

ModelParts fit_all_rows(const FitContext& context, Calibrator* calibrator) {
  const ExactPlan plan{
      .retain = should_retain(context, context.all_rows()) || is_faster_retained(context),
      .start = context.start,
      .calibrator = calibrator};
  ModelParts parts = fit_exact(context, {context.set.weighted_rows()}, plan).model;
  const StopReason stop = parts.report.stop_reason;
  if (parts.support.empty() && (stop == StopReason::budget || stop == StopReason::time_limit)) {
    return fit_constant(context, Method::exact, stop);
  }
  return parts;
}

}  // namespace mercer

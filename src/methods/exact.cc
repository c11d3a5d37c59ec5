#include "methods/exact.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "evaluate/calibrator.h"
#include "evaluate/claims.h"
#include "kernels/kernels.h"
#include "kernels/rules.h"
#include "methods/leader.h"
#include "methods/outputs.h"
#include "methods/pieces.h"
#include "methods/reach.h"
#include "model/layout.h"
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

struct Solved {
  std::optional<StopReason> stop;  ///< Empty if the solver never started.
  std::optional<Bounds> bounds;
  double tolerance = infinity;
  double dual_objective = 0;
  double learned = 0;
  bool lacks_margin = false;
};

/// Fills in the outputs that `solve_outputs` leaves to an intercept.
void fit_lone_targets(const Examples& examples, std::vector<Solved>& solves,
                      std::vector<double>& intercepts) {
  std::map<double, double> constants{{0, 0}};
  for (Index index = 0; index < std::ssize(solves); ++index) {
    const std::optional<double> target = examples.lone_target(index);
    if (!target) continue;
    if (!constants.contains(*target)) {
      const Subproblem problem = examples.output(index).problem;
      constants[*target] = problem.best_intercept(std::vector<double>(problem.size()));
    }
    intercepts[index] = constants[*target];
    solves[index] = {.stop = StopReason::converged, .bounds = Bounds{}};
  }
}

std::vector<Index> unsolved_among(const std::vector<Solved>& solves) {
  std::vector<Index> unsolved = all_indices(std::ssize(solves));
  std::erase_if(unsolved, [&](Index index) {
    const Solved& solve = solves[index];
    return (solve.stop && !is_interruption(*solve.stop)) ||
           (solve.bounds && solve.bounds->is_nearly_solved());
  });
  return unsolved;
}

StopReason overall_stop(const std::vector<Solved>& solves, Meter& meter) {
  StopReason stop = StopReason::converged;
  for (const Solved& solve : solves) {
    if (!solve.stop) return meter.interruption().value_or(StopReason::cancelled);
    stop = graver(stop, *solve.stop);
  }
  return stop;
}

std::optional<Bounds> total_bounds(const std::vector<Solved>& solves) {
  Bounds total;
  for (const Solved& solve : solves) {
    if (!solve.bounds) return std::nullopt;
    total += *solve.bounds;
  }
  return total;
}

NoGap state_gap(const FitContext& context, const std::optional<Bounds>& total, Report& report) {
  const bool is_semidefinite = context.oracle.is_semidefinite();
  if (total || !is_semidefinite) {
    return state_bounds(report, total.value_or(Bounds{}), context.set.rows(), is_semidefinite);
  }
  if (!context.set.is_closed_form() || report.stop_reason != StopReason::converged) {
    return NoGap::fit_stopped;
  }
  report.gap = 0;
  return NoGap::closed_form;
}

void state_outputs(const TrainingSet& set, const std::vector<Solved>& solves, Report& report) {
  const Problem& problem = set.problem();
  const bool has_duals =
      (report.method == Method::exact || set.is_ridge()) && !problem.radius && total_bounds(solves);
  for (const Solved& solve : solves) {
    if (has_duals) report.dual_objectives.push_back(solve.dual_objective);
    if (!problem.nu || set.is_one_class()) continue;
    const bool has_margin = set.classifies() && solve.learned > 0;
    report.equivalents.push_back(has_margin ? 1 / solve.learned : solve.learned);
  }
}

/// A one-class model grows with its rows' weight, so a sample's is scaled to stand for them all.
void scale_to_whole(const Examples& examples, ModelParts& model) {
  const TrainingSet& set = examples.set();
  double whole = 0;
  for (const Index row : set.weighted_rows()) whole += set.weight(row);
  const double factor = whole / mass_of(examples.output(0).problem.weights);
  scale(model, factor);
}

}  // namespace

SolverSettings solver_settings(const FitContext& context, Index rows, const ExactPlan& plan) {
  const Options& options = context.options;
  std::optional<double> tolerance = options.tolerance;
  if (plan.looseness > 1 && !context.set.is_ridge()) {
    constexpr double loosest = 0.2;
    const double asked = tolerance.value_or(default_box_tolerance);
    tolerance = std::max(asked, std::min(plan.looseness * asked, loosest));
  }
  return {.tolerance = tolerance,
          .max_iterations = options.max_iterations,
          .shrinking = options.shrinking,
          .float64 = options.float64 || context.all_rows() <= few_rows,
          .seed = options.seed,
          .memory_bytes = context.footprint.for_solvers(rows, plan.retain),
          .cache_bytes = options.cache_bytes / (plan.scale * plan.scale),
          .reserve_for_values = plan.is_last_resort,
          .keeps_cache = plan.calibrator != nullptr,
          .is_semidefinite = context.oracle.is_semidefinite(),
          .is_rough = kernel_rules(context.set.problem().kernel).is_rough,
          .scale = plan.scale};
}

bool should_retain(const FitContext& context, Index rows) {
  if (context.set.is_closed_form() || !context.footprint.can_retain(rows)) return false;
  const std::optional<Index> left = context.meter.evaluations_left();
  if (left && *left < Gram::triangle_cost(rows)) return false;
  if (context.oracle.is_expensive() && context.set.is_ridge()) return true;
  return left && static_cast<double>(*left) < ample_passes * static_cast<double>(rows * rows);
}

void state_partial_bound(const FitContext& context, double lower, Report& report) {
  if (!has_floor(context.set.problem())) return;
  state_lower_bound(report, lower, context.set.rows(), context.oracle.is_semidefinite());
}

ExactFit fit_exact(const FitContext& context, const Sample& sample, ExactPlan plan) {
  context.meter.set_stage("preparing");
  const Examples examples(context.set, sample);
  Gram gram = context.oracle.gram(examples.rows(), context.meter, plan.scale);
  if (plan.retain) {
    context.meter.set_stage("computing the kernel");
    try {
      gram.retain();
    } catch (const Interrupted&) {  // The solvers will meet the same limit, and report it.
    }
  }
  return solve_examples(context, examples, gram, plan);
}

ExactFit fit_ignoring_budget(const FitContext& context, const Sample& sample, ExactPlan plan) {
  Meter meter(context.meter, Limits{.seconds = context.meter.seconds_left()});
  const FitContext own = context.with(meter);
  plan.retain = should_retain(own, std::ssize(sample.rows)) || is_faster_retained(own);
  return fit_exact(own, sample, plan);
}

void fall_back(const TrainingSet& set, const Sample& sample, const Expansion& model,
               ExactFit& fit) {
  if (fit.unsolved.empty()) return;
  const Examples examples(set, sample);
  std::vector<double> table = examples.table_of(fit.model);
  const std::vector<double> other = examples.table_of(model);
  for (const Index index : std::exchange(fit.unsolved, {})) {
    const Output output = examples.output(index);
    for (Index k = 0; k < output.problem.size(); ++k) {
      const Index place = output.place(k, examples.size());
      table[place] = other[place];
    }
    fit.model.intercepts[index] = model.intercepts[index];
  }
  static_cast<Expansion&>(fit.model) =
      static_cast<Expansion&&>(examples.model(table, fit.model.intercepts));
  fit.bounds.reset();
  Report& report = fit.model.report;
  report.objective = report.gap = std::nullopt;
  report.dual_objectives.clear();
  if (fit.model.outcome.gap.missing == NoGap::none)
    fit.model.outcome.gap.missing = NoGap::fit_stopped;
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
  // A part's model is further from the optimum than any rounding of stored entries could take it.
  settings.allows_for_rounding = examples.is_whole() || !gram.traits().is_free;
  // With the threads to itself a solver spends entries to save time, which a budget would not want.
  settings.is_alone = examples.is_whole() && !context.limits.evaluations;
  // Under a budget, a sample grows by what its solves find, so they must run as they did before.
  if (examples.is_whole() || !context.limits.evaluations)
    settings.journal = context.journal.within(examples.rows());
  std::vector<double> intercepts =
      has_start ? plan.start->intercepts : std::vector<double>(set.outputs());
  std::vector<Index> iterations(set.outputs());
  std::vector<Solved> solves(set.outputs());

  fit_lone_targets(examples, solves, intercepts);

  OutputHooks hooks;
  if (has_start) {
    hooks.start = [&](const Output& output, Index /*index*/, Gram& own) {
      return start_from(own, output.problem, output.read(coefficients, width));
    };
  }
  hooks.finish = [&](const Output& output, Index index, const Iterate& iterate) {
    solves[index].stop = iterate.stop;
    solves[index].tolerance =
        box_tolerance(output.problem, {.tolerance = context.options.tolerance});
    if (std::ssize(iterate.coefficients) < output.problem.size()) return;
    for (Index k = 0; k < output.problem.size(); ++k) {
      coefficients[output.place(k, width)] = iterate.coefficients[k];
    }
    intercepts[index] = iterate.intercept;
    iterations[index] = iterate.iterations;
    solves[index].learned = iterate.learned;
    solves[index].lacks_margin = iterate.lacks_margin;
    if (!iterate.has_values) return;
    solves[index].dual_objective = dual_objective(output.problem, iterate);
    solves[index].bounds = bounds_of(output.problem, iterate, error_deviations);
    if (is_clearly_negative(iterate)) context.oracle.report_indefinite();
  };
  if (plan.calibrator != nullptr) {
    hooks.follow =
        std::bind_front(&Calibrator::cross_validate, plan.calibrator, std::cref(examples));
  }
  if (!plan.only.empty()) {
    hooks.is_wanted = [&](Index index) { return std::ranges::binary_search(plan.only, index); };
    for (Index index = 0; index < set.outputs(); ++index) {
      if (!hooks.is_wanted(index)) solves[index].stop = StopReason::converged;
    }
  }
  solve_outputs(examples, gram, settings, hooks);

  ExactFit fit{{examples.model(coefficients, std::move(intercepts))},
               total_bounds(solves),
               unsolved_among(solves)};
  if (!set.is_ridge() && !context.options.float64) {
    fit.model.prediction_tolerance =
        std::min(1.0, std::ranges::min(solves, {}, &Solved::tolerance).tolerance);
  }
  fit.model.report = {.method = examples.is_whole() ? Method::exact : Method::subsample,
                      .stop_reason = overall_stop(solves, context.meter),
                      .rows_used = examples.row_count(),
                      .iterations = std::move(iterations)};
  state_outputs(set, solves, fit.model.report);
  if (set.is_one_class() && !examples.is_whole()) scale_to_whole(examples, fit.model);
  fit.model.outcome.lacks_margin = std::ranges::any_of(solves, &Solved::lacks_margin);
  fit.model.outcome.gap.missing =
      examples.is_whole() ? state_gap(context, fit.bounds, fit.model.report) : NoGap::takes_a_pass;
  return fit;
}

namespace {

/// The plan leaves probabilities to it where the folds can be afforded.
Fitted fit_all_rows(const FitContext& context, const Sizes& /*sizes*/) {
  std::optional<Calibrator> on_folds;
  if (context.options.probabilities) on_folds.emplace(context.set);
  const Index rows = context.all_rows();
  const ExactPlan plan{.retain = should_retain(context, rows) || is_faster_retained(context),
                       .start = context.start,
                       .calibrator = on_folds ? &*on_folds : nullptr};
  const bool is_ample =
      rows > few_rows && to_double(context.meter.evaluations_left().value_or(0)) >=
                             ample_passes * to_double(rows) * to_double(rows);
  const Sample all{context.set.weighted_rows()};
  Fitted fitted = (is_ample ? fit_ignoring_budget : fit_exact)(context, all, plan).model;
  const StopReason stop = fitted.report.stop_reason;
  if (fitted.support.empty() && (stop == StopReason::budget || stop == StopReason::time_limit)) {
    throw Interrupted(stop);
  }
  if (on_folds) on_folds->finish(fitted);
  return fitted;
}

Fitted fit_all_shards(const Job& job, const Sizes& sizes) {
  std::optional<Fitted> fitted;
  try {
    on_leader(job, [&](const FitContext& context, ShardedKernel& kernel) {
      fitted = fit_resident(Method::exact, context, sizes);
      fitted->support_vectors = kernel.fetch(fitted->support);
    });
  } catch (const Interrupted& interruption) {
    return fit_last_resort(job, Method::exact, interruption.reason);
  }
  return broadcast(job.comm(), std::move(fitted));
}

Index bytes_for_all_rows(const Footprint& footprint, const Options& /*options*/) {
  return footprint.least(footprint.facts().rows);
}

Sizes size_all_rows(const Footprint& footprint, const Limits& /*limits*/,
                    const Options& /*options*/) {
  return {{footprint.facts().rows}, {footprint.facts().rows}};
}

std::optional<Sizes> size_all_shards(const Footprint& footprint, const Limits& limits,
                                     const Options& options) {
  const Footprint leaders = leaders_footprint(footprint, limits);
  if (footprint.facts().ranks == 1 || leaders.refuses(bytes_for_all_rows(leaders, options))) {
    return std::nullopt;
  }
  return size_all_rows(footprint, limits, options);
}

}  // namespace

extern constexpr MethodSpec exact_method{.serves_nu = true,
                                         .least_bytes = bytes_for_all_rows,
                                         .size = size_all_rows,
                                         .cost = cost_of_solve,
                                         .worth = worth_of_solve,
                                         .fit = fit_all_rows,
                                         .fit_spread = fit_all_shards,
                                         .size_spread = size_all_shards};

}  // namespace mercer

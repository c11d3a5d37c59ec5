#include "fit/fit.h"

#include <fmt/core.h>
#include <mercer/errors.h>
#include <mercer/fit.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "compute/buffer.h"
#include "fit/automatic.h"
#include "fit/calibrated.h"
#include "fit/pace.h"
#include "io/text.h"
#include "kernels/kernels.h"
#include "methods/average.h"
#include "methods/by_columns.h"
#include "methods/cells.h"
#include "methods/certify.h"
#include "methods/features.h"
#include "methods/landmarks.h"
#include "methods/learners/learners.h"
#include "methods/linear_model.h"
#include "methods/nystrom.h"
#include "methods/subsample.h"
#include "model/layout.h"

namespace mercer {
namespace {

void check_settings(const Limits& limits, const Options& options) {
  check_limits(limits);
  check_not_negative("the iteration limit", options.max_iterations);
  check_not_negative("the time between checkpoints", options.checkpoint.seconds);
  check_not_negative("the cache size", options.cache_bytes);
  if (options.tolerance && !(*options.tolerance > 0 && std::isfinite(*options.tolerance))) {
    throw std::invalid_argument(
        fmt::format("the tolerance must be finite and above 0, not {}", *options.tolerance));
  }
}

void refuse_objection(Method method, const Problem& problem) {
  if (const auto why = objection(method, problem)) throw std::invalid_argument(*why);
}

void check_method(const Problem& problem, const Limits& limits, const Options& options) {
  const Method method = options.method;
  refuse_objection(method, problem);
  if (options.certified && (method == Method::features || method == Method::cells ||
                            method == Method::doubly_stochastic)) {
    throw std::invalid_argument(fmt::format(
        "a model from {} is not in the kernel's space, so it cannot be certified; those of exact, "
        "subsample, nystrom and average can",
        name(method)));
  }
  if (options.certified && is_learner(method) && limits.seconds) {
    throw std::invalid_argument(
        fmt::format("{} cannot plan for a certificate within a time limit; give it a budget, or "
                    "certify its model afterwards",
                    name(method)));
  }
  const Landmarks& landmarks = options.landmarks;
  const bool names_landmarks =
      has_landmarks(landmarks) || landmarks.rule != LandmarkRule::automatic;
  if (method != Method::automatic && method != Method::nystrom && names_landmarks) {
    throw std::invalid_argument(fmt::format("landmarks are for nystrom, not for {}", name(method)));
  }
  if (names_landmarks) refuse_objection(Method::nystrom, problem);
}

void check_memory(const FitContext& context) {
  const std::optional<Index> limit = context.limits.memory_bytes;
  if (!limit) return;
  const Footprint& footprint = context.footprint;
  const Method method = context.options.method;
  const Index whole = footprint.least(context.all_rows());
  Index least = method == Method::exact ? whole : footprint.least(context.least_rows());
  if (method == Method::nystrom || method == Method::features ||
      has_landmarks(context.options.landmarks)) {
    least = least_for_design(context);
  } else if (method == Method::cells || method == Method::average) {
    least = std::min(whole, PartFitter::least_bytes(context));
  } else if (is_learner(method)) {
    least = least_for_learner(context);
  }
  if (context.options.certified) {
    // An exact fit of all the rows has its gap without a certificate.
    const Index to_certify = footprint.to_certify();
    least = std::max(least, is_learner(method) ? to_certify : std::min(whole, to_certify));
  }
  if (*limit >= least) return;
  const std::string who = method != Method::automatic ? fmt::format("the {} method", name(method))
                          : context.options.certified ? "a certified fit"
                                                      : "any fit";
  throw MemoryLimitError(
      fmt::format("a memory limit of {} bytes is too small: {} needs at least {} bytes ({}M)",
                  *limit, who, least, ceil_div(least, 1 << 20)));
}

/// Whether the model is an expansion on these very rows, for the same outputs.
bool can_go_on_from(const ModelParts& model, const TrainingSet& set) {
  if (!model.is_in_kernel_space() || model.training_rows != set.rows() ||
      model.classes != set.classes() || std::ssize(model.intercepts) != set.outputs() ||
      set.is_precomputed() != std::holds_alternative<Precomputed>(model.problem.kernel)) {
    return false;
  }
  for (const Group& group : Layout(model).groups()) {
    for (Index j = group.begin; j < group.end; ++j) {
      const Index row = model.support[j];
      if (row < 0 || (!model.class_sizes.empty() && set.class_of(row) != group.number) ||
          (!set.is_precomputed() && !same_row(model.support_vectors, j, set.x(), row))) {
        return false;
      }
    }
  }
  return true;
}

ModelParts run_method(const FitContext& context) {
  const Method method = context.options.method;
  if (has_landmarks(context.options.landmarks)) return fit_nystrom(context);
  // It is chosen for a model without training rows, which no other method may stand in for.
  if (method == Method::features) return fit_features(context);
  const auto can_be_exact = [&] {
    return Stages(context).reach(context.meter).limit == StopReason::converged;
  };
  // The first gradient step, which takes no evaluation, is the linear loss's optimum.
  if (is_learner(method)) {
    return context.set.is_closed_form() && can_be_exact() ? fit_all_rows(context)
                                                          : fit_learner(context);
  }
  if (method == Method::exact || !has_limit(context.limits)) {
    ModelParts parts = fit_all_rows(context);
    if (method != Method::exact && method != Method::automatic) {
      parts.report.notes.push_back(
          fmt::format("With no limit, {} is the exact method.", name(method)));
    }
    return parts;
  }
  if (method == Method::automatic) return fit_automatically(context);
  // Where all the rows can be solved at once, there is nothing to gain from parts or an
  // approximation.
  const bool is_by_parts = method == Method::cells || method == Method::average;
  if (can_be_exact() &&
      (context.set.is_closed_form() || (is_by_parts && !context.limits.seconds))) {
    return fit_all_rows(context);
  }
  switch (method) {
    case Method::nystrom:
      return fit_nystrom(context);
    case Method::cells:
      return CellFitter(context).fit();
    case Method::average:
      return fit_average(context);
    default:
      return fit_subsample(context);
  }
}

ModelParts run_at_kernels_pace(const FitContext& context) {
  const std::optional<Index> timely = entries_within_time(context);
  if (!timely) return fit_despite_rounding(context, run_method);
  const Index left = context.meter.evaluations_left().value_or(*timely);
  Limits limits = context.limits;
  limits.seconds.reset();
  limits.evaluations = std::min(left, *timely);
  Meter meter(context.meter, limits);
  ModelParts parts = run_method({context.set, limits, context.options, context.footprint,
                                 context.oracle, meter, context.start, context.journal});
  if (*timely > left) return parts;
  if (parts.report.stop_reason == StopReason::budget)
    parts.report.stop_reason = StopReason::time_limit;
  parts.report.notes.push_back(
      fmt::format("At the kernel's pace, the time limit was a budget of {} evaluations.",
                  io::with_commas(*timely)));
  return parts;
}

void warn_of_trouble(const TrainingData& set, Report& report) {
  const bool is_stuck = report.stop_reason == StopReason::iteration_limit ||
                        report.stop_reason == StopReason::precision;
  if (is_stuck && !set.is_ridge() && !set.problem().radius &&
      std::isinf(cost_of(set.problem(), set.total_rows(), 0))) {
    report.warnings.emplace_back(
        "With an infinite C there is a solution only if every row can be fitted without loss, and "
        "the solver found none. Use a finite C.");
  } else if (report.stop_reason == StopReason::iteration_limit) {
    report.warnings.emplace_back(
        "The solver reached its iteration limit before its tolerance. The usual cause is features "
        "on a large or uneven scale: standardise them, or lower C or gamma.");
  } else if (report.stop_reason == StopReason::precision) {
    report.warnings.emplace_back(
        set.is_ridge()
            ? "The system is singular or too ill-conditioned to reach the tolerance in float64; "
              "this is the best solution found. Raise alpha, or check the features' scale."
            : "Rounding in float64 is larger than the tolerance. The usual cause is features on a "
              "large or uneven scale: standardise them, lower C or gamma, or raise the tolerance.");
  }
}

void remark_on_gap(const Options& options, Report& report) {
  if (options.certified && !report.gap && report.warnings.empty()) {
    report.warnings.emplace_back(
        "A certified fit was asked for, but it has no gap; the notes say why.");
  }
  if (report.stop_reason == StopReason::converged &&
      report.gap > 0.05 * std::abs(report.objective.value_or(0)) + 1e-12) {
    report.notes.emplace_back(
        "The stopping rule holds, but the gap is large beside the objective, as it can be with a "
        "large C or large weights. A lower tolerance narrows it.");
  }
}

}  // namespace

void check_request(const Problem& problem, const Limits& limits, const Options& options) {
  check_settings(limits, options);
  check_method(problem, limits, options);
}

void with_context(const TrainingSet& set, const Limits& limits, const Options& options,
                  Meter& meter, const std::function<void(const FitContext&)>& work, Journal journal,
                  SourceMaker maker) {
  const Kernel& kernel = set.problem().kernel;
  const Footprint footprint(set, limits, options.memo != nullptr || !has_formula(kernel));
  const Oracle oracle(set.x(), kernel, footprint.for_oracle(), options.memo, std::move(maker));
  const bool goes_on = options.start != nullptr && can_go_on_from(options.start->parts(), set);
  work({set, limits, options, footprint, oracle, meter, goes_on ? &options.start->parts() : nullptr,
        std::move(journal)});
}

ModelParts fit_within(const FitContext& context) {
  const Options& options = context.options;
  if (options.method == Method::exact) check_exact_rank(context.limits, context.all_rows());
  check_landmarks(options.landmarks, context.set);
  check_memory(context);
  ModelParts parts = options.probabilities ? fit_calibrated(context, run_at_kernels_pace)
                                           : run_at_kernels_pace(context);
  if (options.start != nullptr && context.start == nullptr) {
    parts.report.notes.emplace_back(
        "It started afresh, as the earlier model is not an expansion on these rows.");
  }
  const StopReason stop = parts.report.stop_reason;
  // An asymmetric matrix is one cause of a solver's trouble, and the test names it.
  if (parts.report.lower_bound || stop == StopReason::iteration_limit ||
      stop == StopReason::precision) {
    test_kernel(context, parts, options.certified);
  }
  qualify_bounds(parts.report, context.oracle);
  return parts;
}

void explain_outcome(const TrainingData& data, const Options& options, Report& report) {
  // The other learners end at their last step by design.
  if (!is_learner(report.method) || report.method == Method::cur) warn_of_trouble(data, report);
  remark_on_gap(options, report);
}

}  // namespace mercer

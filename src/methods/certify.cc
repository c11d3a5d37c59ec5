#include "methods/certify.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "methods/by_columns.h"
#include "methods/constant.h"
#include "methods/evaluation.h"
#include "methods/exact.h"
#include "methods/outputs.h"
#include "solvers/box_qp.h"
#include "solvers/dual.h"
#include "solvers/nu.h"
#include "solvers/ridge.h"

namespace mercer {
namespace {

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

class Certifier {
 public:
  Certifier(const FitContext& context, const ModelParts& model)
      : context_(context),
        model_(model),
        examples_(context.set, {context.set.weighted_rows()}),
        evaluation_(model, examples_) {}

  /// With `tightens`, the solvers go on from the dual point until the meter stops them.
  Certificate certify(bool tightens) {
    Meter& meter = context_.meter;
    const Index spent = meter.spent();
    meter.set_stage("certifying");
    if (const auto left = meter.evaluations_left(); left && *left < evaluation_.cost()) {
      return too_expensive(evaluation_.cost());
    }
    try {
      evaluation_.run(meter);
      const bool has_bound = evaluation_.is_dual_point() && std::isfinite(total().lower);
      if (tightens || !has_bound) raise_lower_bound(tightens);
      state();
    } catch (const Interrupted&) {
      certificate_.notes.emplace_back(stopped_note);
    }
    certificate_.kernel_evaluations = meter.spent() - spent;
    return certificate_;
  }

 private:
  Iterate starting_point(const Output& output, Index index, Gram& gram) const {
    Iterate own = evaluation_.iterate(output, index);
    if (evaluation_.is_dual_point() && is_feasible(output.problem, own.coefficients)) return own;
    // A nu-SVC's model is a multiple of its dual point.
    const bool is_multiple = evaluation_.is_dual_point() && output.problem.has_fixed_mass() &&
                             std::isfinite(bounds_of(output.problem, own, 0).lower);
    Iterate point =
        start_from(gram, output.problem,
                   is_multiple ? own.coefficients : answering_point(output.problem, own));
    point.intercept = own.intercept;
    return point;
  }

  void take_bound(const Output& output, Index index, const Iterate& point) {
    const bool has_started = std::ssize(point.coefficients) == output.problem.size();
    if (!has_started) is_short_ = true;
    if (!has_started || !point.has_values) return;
    if (is_clearly_negative(point)) context_.oracle.report_indefinite();
    double& lower = evaluation_.bounds()[index].lower;
    lower = std::max(lower, bounds_of(output.problem, point, error_deviations).lower);
  }

  void raise_lower_bound(bool tightens) {
    const TrainingSet& set = context_.set;
    Gram gram = context_.oracle.gram(examples_.rows(), context_.meter);
    const bool retains = tightens && should_retain(context_, gram.size());
    if (retains) gram.retain();
    context_.oracle.examine(gram);
    const auto start = [&](const Output& output, Index index, Gram& own) {
      Iterate point = starting_point(output, index, own);
      take_bound(output, index, point);
      return point;
    };
    if (!tightens) {
      for (Index index = 0; index < set.outputs(); ++index) {
        const Output output = examples_.output(index);
        Gram own = gram.view(output.examples, context_.meter);
        try {
          start(output, index, own);
        } catch (const Interrupted&) {
          is_short_ = true;
        }
      }
      return;
    }
    const SolverSettings settings{
        .tolerance = (set.is_ridge() ? default_ridge_tolerance : default_box_tolerance) / 100,
        // Steps on entries that are at hand cost no budget, so something else must bound them.
        .max_iterations = 200 * gram.size() / (set.classifies() ? set.class_count() : 2) + 1000,
        .float64 = true,
        .memory_bytes = context_.footprint.for_solvers(gram.size(), retains),
        .for_lower_bound = true};
    solve_outputs(examples_, gram, settings,
                  {start, std::bind_front(&Certifier::take_bound, this)});
  }

  [[nodiscard]] Bounds total() {
    Bounds sum;
    for (const Bounds& bounds : evaluation_.bounds()) sum += bounds;
    return sum;
  }

  /// Where rounding defeats the dual, it also leaves a dual point's bound at 0.
  [[nodiscard]] double lower_bound_by_columns() const {
    if (!is_by_columns(model_) && !strains_dual_ridge(context_.set)) return -infinity;
    const std::optional<ExactFit> fit = fit_by_columns(context_);
    return fit && fit->bounds ? fit->bounds->lower - fit->bounds->allowance : -infinity;
  }

  void state() {
    Bounds sum = total();
    sum.lower = std::max(sum.lower, lower_bound_by_columns());
    const Index rows = context_.set.rows();
    if (sum.objective - sum.loss < -1e-6 * std::abs(sum.loss) - sum.allowance) {
      context_.oracle.report_indefinite();
    }
    test_kernel(context_, model_, true);
    certificate_ = certificate_of(model_, sum, rows, context_.oracle.is_semidefinite(), is_short_);
    qualify_bounds(certificate_, context_.oracle);
  }

  const FitContext& context_;
  const ModelParts& model_;
  Examples examples_;
  Evaluation evaluation_;
  std::atomic<bool> is_short_ = false;
  Certificate certificate_;
};

}  // namespace

void test_kernel(const FitContext& context, const ModelParts& model, bool is_thorough) {
  if (!context.oracle.is_given()) return;
  // A method that needs only some of a precomputed matrix may have been given no more.
  const Method method = model.report.method;
  const bool has_all = context.set.is_precomputed() &&
                       (method == Method::exact || (is_thorough && method != Method::nystrom));
  std::vector<Index> rows = has_all ? context.set.weighted_rows() : model.support;
  std::erase_if(rows, [&](Index row) { return row < 0 || row >= context.set.rows(); });
  context.oracle.examine(rows, context.meter, is_thorough);
}

Certificate certify_within(const FitContext& context, const ModelParts& model, bool tightens) {
  if (auto excuse = without_gap(model, context.oracle.is_semidefinite())) return *excuse;
  return Certifier(context, model).certify(tightens);
}

std::optional<Certificate> without_gap(const ModelParts& model, bool is_semidefinite) {
  // A fit that caught its kernel out has said so.
  if (!is_semidefinite || std::ranges::count(model.report.notes, indefinite_note) > 0) {
    return Certificate{.notes = {indefinite_note}};
  }
  if (model.is_in_kernel_space() && !model.problem.intercept &&
      std::ranges::any_of(model.intercepts, std::identity())) {
    return Certificate{.lower_bound = 0, .notes = {constant_note}};
  }
  return std::nullopt;
}

Certificate too_expensive(Index cost) {
  return {.notes = {fmt::format("The budget is too small: the gap takes {} evaluations.", cost)}};
}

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

Certificate certificate_of(const ModelParts& model, const Bounds& total, Index rows,
                           bool is_semidefinite, bool is_short) {
  Certificate certificate{.training_loss = total.loss / static_cast<double>(rows)};
  if (model.is_in_kernel_space()) {
    state_bounds(certificate, total, rows, is_semidefinite);
  } else {
    state_lower_bound(certificate, total.lower, rows, is_semidefinite);
  }
  if (is_short) {
    certificate.notes.emplace_back(
        "The lower bound is weak: this model's takes a pass over the kernel matrix, which the "
        "budget did not allow.");
  }
  return certificate;
}

void certify_if_asked(const FitContext& context, ModelParts& parts) {
  Report& report = parts.report;
  if (!context.options.certified) {
    report.notes.emplace_back("Its gap takes a pass over all the rows; certify gives it.");
    return;
  }
  const Certificate certificate = certify_within(context, parts, false);
  report.objective = certificate.objective;
  report.lower_bound = certificate.lower_bound;
  report.gap = certificate.gap;
  report.notes.insert(report.notes.end(), certificate.notes.begin(), certificate.notes.end());
}

}  // namespace mercer

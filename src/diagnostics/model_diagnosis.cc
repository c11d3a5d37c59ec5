// inspect(model): its norms, what they promise, and its primal form.
#include <fmt/core.h>
#include <mercer/diagnostics.h>
#include <mercer/encoding.h>
#include <mercer/errors.h>
#include <mercer/libsvm.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "compute/parallel.h"
#include "diagnostics/entries.h"
#include "diagnostics/primal.h"
#include "diagnostics/risk.h"
#include "io/text.h"
#include "kernels/kernels.h"
#include "kernels/rules.h"
#include "methods/context.h"
#include "model/model_checks.h"
#include "model/predictor.h"
#include "solvers/bounds.h"

namespace mercer {
namespace diagnostics {
namespace {

class ModelInspector {
 public:
  /// `set` is null without the data.
  ModelInspector(const Model& model, const TrainingSet* set, const ModelInspectionOptions& options,
                 Meter& meter)
      : model_(model),
        parts_(model.parts()),
        kernel_(model.problem().kernel),
        set_(set),
        meter_(meter),
        loss_(CappedLoss::of(model, options.loss_cap)),
        result_{.loss_cap = options.loss_cap, .confidence = options.confidence} {}

  ModelDiagnosis run() && {
    if (std::holds_alternative<Linear>(kernel_) && parts_.is_in_kernel_space()) {
      result_.primal = primal_form(parts_, meter_);
      if (!result_.primal) {
        note("There are no primal weights, as they would be over {}.",
             io::with_commas(most_primal_weights));
      }
    }
    if (parts_.problem.task == Task::transform) {
      note("A transformer makes no predictions, so it has no risk to bound.");
    } else if (!parts_.is_in_kernel_space()) {
      note("A model of {} is not a single kernel expansion, so it has no norm and no risk bound.",
           parts_.fourier ? "random features" : "cells");
    } else {
      list_outputs();
      if (can_have_norms() && measure_norms()) bound_risks();
    }
    result_.kernel_evaluations = meter_.spent();
    return std::move(result_);
  }

 private:
  template <class... Arguments>
  bool note(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    result_.notes.push_back(fmt::format(format, std::forward<Arguments>(arguments)...));
    return false;
  }

  void list_outputs() {
    for (const double intercept : parts_.intercepts) {
      result_.outputs.push_back({.intercept = intercept});
    }
    const std::vector<double>& classes = parts_.classes;
    for (Index i = 0; i < std::ssize(classes); ++i) {
      for (Index j = i + 1; j < std::ssize(classes); ++j) {
        result_.outputs[pair_index(i, j, std::ssize(classes))].classes = {
            decode_label(model_, classes[i]), decode_label(model_, classes[j])};
      }
    }
  }

  bool can_have_norms() {
    if (!is_semidefinite(kernel_) || parts_.report.is_indefinite) {
      return note("There is no norm or risk bound: the kernel is not positive semi-definite.");
    }
    if (const auto* custom = std::get_if<Custom>(&kernel_); custom != nullptr && !custom->block) {
      return note(
          "The norm needs the custom kernel's function, which only Python and C++ can give.");
    }
    if (std::holds_alternative<Precomputed>(kernel_) && set_ == nullptr) {
      return note("The norm needs the precomputed kernel matrix: give the training data too.");
    }
    if (is_on_trust(kernel_)) {
      note(
          "The kernel is assumed to be positive semi-definite: to test that, inspect it on the "
          "data.");
    }
    return true;
  }

  /// Runs `work` unless the budget is short of `cost`. The linear kernel may cost less.
  bool afford(std::string_view what, Index cost, const std::function<void()>& work) {
    const Index spent = meter_.spent();
    try {
      if (cost <= meter_.evaluations_left().value_or(cost) ||
          std::holds_alternative<Linear>(kernel_)) {
        work();
        return true;
      }
    } catch (const Interrupted& interruption) {
      if (interruption.reason != StopReason::budget) throw;
    }
    return note("The budget is too small for {}, which takes one of {}.", what,
                io::with_commas(spent + cost));
  }

  /// ‖f‖² = Σ a_j f(z_j), over the support vectors z_j.
  [[nodiscard]] std::vector<SquaredNorm> squared_norms() const {
    const Layout layout(parts_);
    std::vector<Group> group_of;
    for (const Group& group : layout.groups()) group_of.resize(group.end, group);
    const bool is_precomputed = std::holds_alternative<Precomputed>(kernel_);
    const Matrix vectors =
        is_precomputed ? take_rows(set_->x(), parts_.support) : parts_.support_vectors;
    std::vector<SquaredNorm> terms(parts_.coefficients.size());
    Predictor(parts_).evaluate(
        vectors, all_indices(layout.size()), Precision::float64, meter_,
        [&](Index j, auto values, auto variances) {
          for (Index r = 0; r < layout.height(); ++r) {
            const Index output = layout.output(group_of[j], r), at = r * layout.size() + j;
            const double a = parts_.coefficients[at];
            terms[at] = {a * values[output],
                         std::abs(a) * error_deviations * std::sqrt(variances[output])};
          }
        });
    std::vector<SquaredNorm> sums(result_.outputs.size());
    for (Index r = 0, at = 0; r < layout.height(); ++r) {
      for (Index j = 0; j < layout.size(); ++j, ++at) {
        SquaredNorm& sum = sums[layout.output(group_of[j], r)];
        sum.value += terms[at].value;
        sum.error += terms[at].error;
      }
    }
    return sums;
  }

  bool measure_norms() {
    meter_.set_stage("measuring");
    const Index size = parts_.support_vectors.rows();
    if (!afford("the norm", size * size, [&] { norms_ = squared_norms(); })) return false;
    for (const auto& [value, error] : norms_) {
      if (!std::isfinite(value + error)) return note("The norm overflows float64.");
      if (value < -error) {
        return note(
            "There is no norm or risk bound: the coefficients give aᵀKa = {:g}, so the "
            "kernel is not positive semi-definite.",
            value);
      }
    }
    for (std::size_t k = 0; k < norms_.size(); ++k) {
      result_.outputs[k].norm = std::sqrt(std::max(0.0, norms_[k].value));
    }
    return true;
  }

  [[nodiscard]] std::vector<Evidence> evidence_from_data(const CappedLoss& loss) const {
    const TrainingSet& set = *set_;
    const Index each = set.outputs_per_row();
    std::vector<double> losses(set.rows() * each);
    Predictor(parts_).evaluate(
        set.x(), all_indices(set.rows()), Precision::float64, meter_,
        [&](Index row, auto values, auto /*variances*/) {
          const Index own = set.class_of(row);
          for (Index r = 0; r < each; ++r) {
            const Index output = set.output_of(own, r);
            const double y = !set.classifies() ? set.targets(row)[r] : r < own ? -1 : 1;
            losses[row * each + r] = loss(values[output] + parts_.intercepts[output], y);
          }
        });
    const std::vector<double> diagonal = measure_diagonal(set.x(), kernel_, meter_);
    std::vector<Evidence> evidence(set.outputs());
    std::vector<double> sums(set.outputs());
    for (Index row = 0; row < set.rows(); ++row) {
      if (!std::isfinite(diagonal[row])) {
        throw std::invalid_argument(
            fmt::format("the kernel's k(x, x) is {} at row {} (from 0)", diagonal[row], row));
      }
      for (Index r = 0; r < each; ++r) {
        const Index output = set.output_of(set.class_of(row), r);
        ++evidence[output].rows;
        evidence[output].trace += std::abs(diagonal[row]);
        sums[output] += losses[row * each + r];
      }
    }
    for (std::size_t k = 0; k < sums.size(); ++k) {
      evidence[k].training_loss =
          sums[k] / static_cast<double>(std::max<Index>(1, evidence[k].rows));
    }
    return evidence;
  }

  /// The model alone knows the count of its rows, and for some kernels their diagonal.
  [[nodiscard]] std::vector<Evidence> evidence_from_model() const {
    const bool is_normalised = kernel_rules(kernel_).formula.value_or(Formula{}).is_normalised();
    const std::optional<double> most = is_normalised ? 1.0 : constant_diagonal(kernel_);
    if (!most || parts_.classes.size() > 2 || imported_type(model_)) return {};
    const Index rows = parts_.training_rows;
    return {result_.outputs.size(), Evidence{rows, *most * static_cast<double>(rows)}};
  }

  void bound_risks() {
    if (!loss_) {
      note("There is no risk bound: the linear loss is unbounded below.");
      return;
    }
    const CappedLoss& loss = *loss_;
    result_.loss = loss.name();
    result_.loss_cap = loss.cap();
    std::vector<Evidence> evidence = evidence_from_model();
    if (set_ == nullptr) {
      note("The risk bound needs the training data too.");
    } else {
      meter_.set_stage("predicting");
      const Index rows = set_->rows();
      afford("the training loss",
             rows * parts_.support_vectors.rows() + diagonal_cost(kernel_, rows),
             [&] { evidence = evidence_from_data(loss); });
      if (!imported_type(model_) && rows != parts_.training_rows) {
        note("The model was trained on {}. The risk bound is computed from these {}.",
             io::count_of(parts_.training_rows, "row"), io::with_commas(rows));
      }
    }
    const double delta = (1 - result_.confidence) / static_cast<double>(result_.outputs.size());
    for (std::size_t k = 0; k < evidence.size(); ++k) {
      if (evidence[k].rows == 0) continue;
      result_.outputs[k].risk =
          bound_risk(loss, evidence[k], std::sqrt(norms_[k].most()), parts_.intercepts[k], delta);
    }
  }

  const Model& model_;
  const ModelParts& parts_;
  const Kernel& kernel_;
  const TrainingSet* set_;
  Meter& meter_;
  std::optional<CappedLoss> loss_;
  std::vector<SquaredNorm> norms_;
  ModelDiagnosis result_;
};

ModelDiagnosis inspect_model(const Model& model, const TrainingSet* set,
                             const ModelInspectionOptions& options, const Execution& execution) {
  check_options({.evaluations = options.evaluations});
  if (!(options.confidence > 0 && options.confidence < 1)) {
    throw std::invalid_argument(
        fmt::format("the confidence must be above 0 and below 1, not {}", options.confidence));
  }
  if (!(options.loss_cap > 0 && std::isfinite(options.loss_cap))) {
    throw std::invalid_argument(
        fmt::format("the loss's cap must be finite and above 0, not {}", options.loss_cap));
  }
  Meter meter({.evaluations = options.evaluations}, execution);
  try {
    return ModelInspector(model, set, options, meter).run();
  } catch (const Interrupted&) {
    throw Cancelled();
  }
}

}  // namespace
}  // namespace diagnostics

ModelDiagnosis inspect(const Model& model, const ModelInspectionOptions& options,
                       const Execution& execution) {
  ModelDiagnosis diagnosis;
  with_threads(execution.threads,
               [&] { diagnosis = diagnostics::inspect_model(model, nullptr, options, execution); });
  return diagnosis;
}

ModelDiagnosis inspect(const Model& model, const MatrixView& x, const Targets& y,
                       const ModelInspectionOptions& options, const Execution& execution) {
  if (model.problem().task == Task::transform) return inspect(model, options, execution);
  if (!model.is_classifier() && !model.is_one_class() && y.columns != model.outputs()) {
    throw std::invalid_argument(
        fmt::format("y has {} column(s), but the model has {}", y.columns, model.outputs()));
  }
  // Of the problem, only the kernel and the classes bear on the rows. One class is all inside.
  const Problem problem{.kernel = model.problem().kernel,
                        .loss = Squared{},
                        .task = model.is_classifier() ? Task::classify : Task::regress};
  const std::vector<double> inside(model.is_one_class() ? x.rows() : 0, 1.0);
  const Targets unweighted =
      model.is_one_class() ? Targets(inside) : Targets(y.values, {}, y.columns);
  ModelDiagnosis diagnosis;
  with_threads(execution.threads, [&] {
    check_rows_to_predict(model, x);
    const TrainingSet set(x, unweighted, problem, model.classes());
    diagnosis = diagnostics::inspect_model(model, &set, options, execution);
  });
  return diagnosis;
}

}  // namespace mercer

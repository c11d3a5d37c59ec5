#include <fmt/core.h>
#include <mercer/auto.h>
#include <mercer/errors.h>

#include <algorithm>
#include <stdexcept>

#include "auto/explanation.h"
#include "auto/folds.h"
#include "auto/held_out.h"
#include "compute/buffer.h"
#include "compute/parallel.h"
#include "training/limits.h"

namespace mercer {
namespace automatic {
namespace {

/// A model of all but one fold.
struct Trial {
  LearnedKernel learned;
  Model model;
};

class AutoFitter {
 public:
  AutoFitter(const EncodedDataset& training, const Rows& rows, const AutoOptions& options,
             const Means& means)
      : training_(training),
        rows_(rows),
        means_(means),
        folds_(choose_folds(rows, training.schema, options)) {}

  /// The shares below are of what is then left. They leave the last fit about a third of the
  /// limits.
  AutoFit run() {
    const auto trials = to_double(std::ssize(folds_));
    // One trial's kernel has seen nearly all the rows, and serves the last fit too.
    const double learnings = trials == 1 ? 1 : trials + 2;
    std::optional<Trial> trial;
    for (std::size_t k = 0; k < folds_.size(); ++k) {
      Meter own(meter(), 0.6 / (learnings - 0.6 * static_cast<double>(k)));
      trial = try_without(folds_[k], {own, means_.limits, means_.execution, means_.seed});
    }
    const Targets& y = rows_.given_targets();
    const LearnedKernel learned =
        trials == 1 ? trial.value().learned : learn_for(rows_, y, means_, 0.45);
    // A few more rows would add next to nothing, and take as long again.
    const bool keeps_trial = trials == 1 &&
                             19 * std::ssize(folds_.front()) < rows_.total_weighted() &&
                             !meter().is_limited();
    ModelParts model = (keeps_trial ? trial.value().model
                                    : fit_ridge(rows_, y, learned, means_, 0.8,
                                                trials == 1 ? &trial.value().model : nullptr))
                           .parts();
    model.schema = training_.schema;
    model.insight.emplace();
    if (rows_.classifies()) {
      calibrate(rows_, own_, model);
    } else {
      measure_errors(rows_, own_, means_, 0.4, model);
    }
    explain(trial ? trial->model.parts() : model, model);
    if (meter().interruption() == StopReason::cancelled) throw Cancelled();
    conclude(learned, keeps_trial, model);
    return {Model(std::move(model)), std::move(appraisal_)};
  }

 private:
  [[nodiscard]] Meter& meter() const { return means_.meter; }

  Trial try_without(Indices held, const Means& means) {
    std::vector<double> weights(rows_.rows());
    for (Index row = 0; row < rows_.rows(); ++row)
      weights[row] = std::max(0.0, rows_.given_weight(row));
    for (const Index row : held) weights[row] = 0;
    const Targets y(rows_.given_targets().values, weights, rows_.given_targets().columns);
    LearnedKernel learned = learn_for(rows_, y, means, 0.55);
    Model model = fit_ridge(rows_, y, learned, means, 0.6);
    const Index before = std::ssize(own_.rows);
    {
      Meter scoring(means.meter, 0.75);
      own_.add(model, rows_, held, scoring);
    }
    const Indices scored = Indices(own_.rows).subspan(before);
    add_constant(y, scored);
    const Model linear = fit_ridge(rows_, y, {Linear{}}, means, 0.7);
    if (linear.parts().report.stop_reason == StopReason::converged)
      linear_.add(linear, rows_, scored, means.meter);
    return {std::move(learned), std::move(model)};
  }

  /// The means of the targets, or each pair's heavier class.
  void add_constant(const Targets& y, Indices scored) {
    std::vector<double> totals(rows_.class_count());
    std::vector<double> outputs(rows_.outputs());
    for (Index row = 0; row < rows_.rows(); ++row) {
      totals[rows_.find_class(row)] += y.weights[row];
      for (Index t = 0; !rows_.classifies() && t < rows_.outputs(); ++t)
        outputs[t] += y.weights[row] * rows_.targets(row)[t];
    }
    for (Index t = 0; t < rows_.outputs(); ++t) {
      const auto [i, j] = rows_.classifies() ? rows_.pair_of(t) : std::pair<Index, Index>();
      outputs[t] = rows_.classifies() ? totals[i] - totals[j] : outputs[t] / totals[0];
    }
    for (const Index row : scored) {
      constant_.rows.push_back(row);
      constant_.outputs.insert(constant_.outputs.end(), outputs.begin(), outputs.end());
    }
  }

  /// A model's own rows would show the noise that it has fitted too, so this asks a trial's.
  void explain(ModelParts shown, ModelParts& model) {
    const std::vector<Index> rows = folds_.empty() ? all_indices(rows_.rows()) : folds_.back();
    shown.schema = model.schema;
    shown.calibration = model.calibration;
    shown.insight = {.bend = model.insight.value().bend};
    {
      Meter own(meter(), 0.6);
      shown.insight->importances = importances_of(shown, rows_.x(), rows, own);
    }
    model.insight.value().importances = shown.insight->importances;
    appraisal_.effects = effects_of(shown, rows_.x(), rows, meter());
  }

  void conclude(const LearnedKernel& learned, bool keeps_trial, ModelParts& model) {
    const double unit = rows_.classifies() ? 1 : training_.schema.target_scale;
    appraisal_.model = score_of(rows_, own_, unit);
    appraisal_.constant = score_of(rows_, constant_, unit);
    if (linear_.rows == own_.rows) appraisal_.linear = score_of(rows_, linear_, unit);
    record_predictions(rows_, own_, model, appraisal_);

    Report& report = model.report;
    report.validation = score_of(rows_, own_, 1);
    report.kernel_evaluations = meter().spent();
    report.seconds = meter().seconds();
    if (keeps_trial) {  // Its bounds are those of a problem without the held-out rows.
      report.objective = report.lower_bound = report.gap = std::nullopt;
      report.dual_objectives.clear();
    }
    report.notes.insert(
        report.notes.begin(),
        fmt::format("Learned the kernel in {} steps. Any objective or gap is that of ridge "
                    "regression with this kernel, and says nothing of other kernels.",
                    learned.steps));
    if (!report.validation)
      report.notes.emplace_back("Too few rows were held out and scored to estimate the error.");
  }

  const EncodedDataset& training_;
  const Rows& rows_;
  const Means& means_;
  std::vector<std::vector<Index>> folds_;
  Forecasts own_, constant_, linear_;
  Appraisal appraisal_;
};

}  // namespace
}  // namespace automatic

AutoFit fit_auto(const EncodedDataset& training, const AutoOptions& options, const Limits& limits,
                 const Execution& execution) {
  check_options(limits);
  if (training.task != Task::classify && training.task != Task::regress)
    throw std::invalid_argument("an automatic model needs a target, of classes or of numbers");
  const Problem problem{.loss = Squared{}, .task = training.task};
  std::optional<AutoFit> result;
  with_threads(execution.threads, [&] {
    Meter meter(limits, execution);
    const Rows rows(training.data.x, training.data.targets(), problem);
    const automatic::Means means{meter, limits, execution, options.seed};
    result = automatic::AutoFitter(training, rows, options, means).run();
  });
  return std::move(result.value());
}

}  // namespace mercer

#include <fmt/core.h>
#include <mercer/auto.h>
#include <mercer/errors.h>

#include <algorithm>
#include <numeric>
#include <stdexcept>

#include "auto/explanation.h"
#include "auto/folds.h"
#include "auto/held_out.h"
#include "compute/buffer.h"
#include "compute/parallel.h"
#include "compute/random.h"
#include "evaluate/validation.h"
#include "training/limits.h"
#include "tune/baseline.h"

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
  AutoFitter(const EncodedDataset& training, const TrainingSet& rows, const AutoOptions& options,
             const Means& means)
      : training_(training),
        rows_(rows),
        means_(means),
        hold_out_(options.hold_out),
        folds_(choose_folds(rows, training.schema, options, means.meter.is_limited())) {}

  /// The shares below are of what is then left. They leave the last fit about a third of the
  /// limits.
  AutoFit run() {
    const auto trials = to_double(std::ssize(folds_));
    // One trial's kernel has seen nearly all the rows, and serves the last fit too, unless it is
    // the latest that it has not seen.
    const bool keeps_kernel = trials == 1 && hold_out_.time_column.empty();
    const double learnings = keeps_kernel ? 1 : trials + 0.6;
    std::optional<Trial> trial;
    for (std::size_t k = 0; k < folds_.size(); ++k) {
      Meter own(meter(), 0.6 / (learnings - 0.6 * static_cast<double>(k)));
      trial = try_without(folds_[k], {own, means_.limits, means_.execution, means_.seed});
    }
    const Targets& y = rows_.given_targets();
    const LearnedKernel learned =
        keeps_kernel ? trial.value().learned : learn_for(rows_, y, means_, 0.45);
    // A few more rows would add next to nothing, and take as long again.
    const bool keeps_trial = keeps_kernel &&
                             19 * std::ssize(folds_.front()) < rows_.total_weighted() &&
                             !meter().is_limited();
    ModelParts model = (keeps_trial ? trial.value().model
                                    : fit_with(rows_, y, learned, means_, 0.8,
                                               keeps_kernel ? &trial.value().model : nullptr))
                           .parts();
    model.schema = training_.schema;
    model.insight.emplace();
    if (rows_.classifies()) {
      calibrate(rows_, own_, model);
    } else {
      measure_errors(rows_, own_, means_, 0.4, model);
    }
    // A model's own rows show the noise that it has fitted too. But a trial knows nothing of the
    // latest times, so it would find no use for them.
    if (trial && hold_out_.time_column.empty()) {
      explain(trial->model.parts(), folds_.back(), model);
    } else {
      std::vector<Index> shuffled = rows_.weighted_rows();
      Random(means_.seed).shuffle(shuffled);
      explain(model, shuffled, model);
    }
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
    Model model = fit_with(rows_, y, learned, means, 0.6);
    was_cut_short_ =
        was_cut_short_ ||
        (meter().is_limited() &&
         (folds_.size() > 1 || model.parts().report.stop_reason != StopReason::converged));
    const Index before = std::ssize(own_.rows);
    {
      Meter scoring(means.meter, 0.75);
      own_.add(means.predictor(model.parts()), rows_, held, scoring);
    }
    const Indices scored = Indices(own_.rows).subspan(before);
    add_constant(y, scored);
    const Model linear = fit_with(rows_, y, {Linear{}}, means, 0.7);
    if (linear.parts().report.stop_reason == StopReason::converged)
      linear_.add(means.predictor(linear.parts()), rows_, scored, means.meter);
    return {std::move(learned), std::move(model)};
  }

  /// The best constant for each target, or each pair's heavier class.
  void add_constant(const Targets& y, Indices scored) {
    Sample fitted{rows_.weighted_rows()};
    std::erase_if(fitted.rows, [&](Index row) { return y.weights[row] == 0; });
    for (const Index row : fitted.rows) fitted.weights.push_back(rows_.weight(row));
    std::vector<double> outputs(rows_.outputs());
    if (rows_.classifies()) {
      const std::vector<double> totals = tuning::class_totals(rows_, fitted);
      for (Index pair = 0; pair < rows_.outputs(); ++pair)
        outputs[pair] = totals[rows_.pair_of(pair).first] - totals[rows_.pair_of(pair).second];
    } else {
      outputs = tuning::constant_prediction(rows_, fitted, rows_.problem().loss);
    }
    for (const Index row : scored) {
      constant_.rows.push_back(row);
      constant_.outputs.insert(constant_.outputs.end(), outputs.begin(), outputs.end());
    }
  }

  void explain(ModelParts shown, Indices rows, ModelParts& model) {
    shown.schema = model.schema;
    shown.calibration = model.calibration;
    shown.insight = {model.insight.value().bend, model.insight.value().sharpness};
    const Predictor predictor = means_.predictor(shown);
    {
      Meter own(meter(), 0.6);
      shown.insight->importances = importances_of(predictor, rows_.x(), rows, own);
    }
    model.insight.value().importances = shown.insight->importances;
    appraisal_.effects = effects_of(predictor, rows_.x(), rows, meter());
  }

  void conclude(const LearnedKernel& learned, bool keeps_trial, ModelParts& model) {
    const double unit = rows_.classifies() ? 1 : training_.schema.target_scale;
    appraisal_.model = score_of(rows_, own_, hold_out_.groups, unit);
    appraisal_.constant = score_of(rows_, constant_, hold_out_.groups, unit);
    if (linear_.rows == own_.rows)
      appraisal_.linear = score_of(rows_, linear_, hold_out_.groups, unit);
    if (appraisal_.model) appraisal_.class_scores = class_scores_of(rows_, own_);
    record_predictions(rows_, own_, model, appraisal_);

    Report& report = model.report;
    report.validation = score_of(rows_, own_, hold_out_.groups, 1);
    report.kernel_evaluations = meter().spent();
    report.seconds = meter().seconds();
    if (keeps_trial) {  // Its bounds are those of a problem without the held-out rows.
      report.objective = report.lower_bound = report.gap = std::nullopt;
      report.dual_objectives.clear();
    }
    report.notes.insert(report.notes.begin(),
                        fmt::format("Learned the kernel in {} steps. Any objective or gap is for "
                                    "this kernel, and says nothing of other kernels.",
                                    learned.steps));
    if (!report.validation) {
      // Only a table of a few dozen rows should surprise nobody with this.
      (rows_.total_weighted() < 4 * fewest_to_validate ? report.notes : report.warnings)
          .emplace_back("Too few rows or groups were held out and scored to estimate the error.");
    } else if (was_cut_short_) {
      report.notes.emplace_back(
          "The error was measured on a trial model that had only part of the limits, so the final "
          "model's is likely to be lower.");
    }
  }

  const EncodedDataset& training_;
  const TrainingSet& rows_;
  const Means& means_;
  const HoldOut& hold_out_;
  std::vector<std::vector<Index>> folds_;
  Forecasts own_, constant_, linear_;
  bool was_cut_short_ = false;  ///< A trial had less of the limits than the last fit has.
  Appraisal appraisal_;
};

Problem problem_for(const EncodedDataset& training, Scoring scoring) {
  check_scoring(scoring, training.task == Task::classify);
  if (scoring == Scoring::marginal_likelihood)
    throw std::invalid_argument(
        "the marginal likelihood is a score for tuning, and not for an automatic model");
  Problem problem{.loss = Squared{}, .task = training.task};
  if (scoring == Scoring::absolute_error) problem.loss = Absolute{};
  if (scoring != Scoring::balanced_accuracy) return problem;
  const TrainingSet rows(training.data.x, training.data.targets(), problem);
  std::vector<double> totals(rows.class_count());
  for (const Index row : rows.weighted_rows()) totals[rows.class_of(row)] += rows.weight(row);
  const double mean = std::reduce(totals.begin(), totals.end()) / to_double(rows.class_count());
  for (Index own = 0; own < rows.class_count(); ++own)
    problem.class_weights[rows.classes()[own]] = totals[own] > 0 ? mean / totals[own] : 1;
  return problem;
}

}  // namespace
}  // namespace automatic

AutoFit fit_auto(const EncodedDataset& training, const AutoOptions& options, const Limits& limits,
                 const Execution& execution) {
  check_options(limits);
  if (training.task != Task::classify && training.task != Task::regress)
    throw std::invalid_argument("an automatic model needs a target, of classes or of numbers");
  const Problem problem = automatic::problem_for(training, options.scoring);
  std::optional<AutoFit> result;
  with_threads(execution.threads, [&] {
    Meter meter(limits, execution);
    const TrainingSet rows(training.data.x, training.data.targets(), problem);
    const automatic::Means means{meter, limits, execution, options.seed};
    result = automatic::AutoFitter(training, rows, options, means).run();
  });
  return std::move(result.value());
}

}  // namespace mercer

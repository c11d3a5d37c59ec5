#include <mercer/fit.h>

#include <algorithm>
#include <atomic>

#include "evaluate/held_out.h"
#include "training/limits.h"
#include "tune/trainer.h"

namespace mercer::tuning {
namespace {

class SeparateFits final : public Trainer {
 public:
  SeparateFits(const Bench& bench, std::vector<Part> parts)
      : bench_(bench), parts_(std::move(parts)) {}

  [[nodiscard]] Index folds() const override { return std::ssize(parts_); }
  [[nodiscard]] const Sample& held_out(Index fold) const override { return parts_[fold].held_out; }

  void set_gamma(std::optional<double> gamma) override { apply({gamma, {}}, bench_.problem); }

  std::vector<FoldResult> run(std::optional<double> c, Index first, Index last) override {
    apply({{}, c}, bench_.problem);
    std::vector<FoldResult> results;
    for (Index k = first; k < last; ++k) {
      const Model model = train(parts_[k].training);
      const StopReason stop = model.parts().report.stop_reason;
      results.push_back({outputs_at(Predictor(model.parts()), bench_.set.x(),
                                    parts_[k].held_out.rows, bench_.meter),
                         !is_trouble(stop)});
    }
    return results;
  }

 private:
  /// The other rows get the weight 0, so that landmarks and a precomputed kernel's columns keep
  /// their numbers.
  [[nodiscard]] Model train(const Sample& training) const {
    const TrainingSet& set = bench_.set;
    std::vector<double> weights(set.rows());
    for (std::size_t k = 0; k < training.rows.size(); ++k)
      weights[training.rows[k]] += training.weights[k];
    Problem problem = bench_.problem;
    problem.class_weights.clear();  // They are in the sample's weights.

    Meter& meter = bench_.meter;
    Limits limits{.rank = bench_.limits.rank};
    if (bench_.limits.memory_bytes)
      limits.memory_bytes = bench_.footprint.limit() + bench_.footprint.for_oracle();
    if (const std::optional<Index> left = meter.evaluations_left()) {
      const Index rows = std::ssize(training.rows);
      limits.evaluations = std::min(*left, rows * separate_cost_per_row(limits, rows));
    }
    // A time limit would change what the fit plans, so the deadline cancels it instead.
    std::atomic<bool> is_late = false;
    Options options = bench_.options;
    options.cancel = &is_late;
    options.progress = [&](const Progress& /*progress*/) {
      is_late = meter.interruption().has_value();
    };

    meter.charge(limits.evaluations.value_or(0));
    const Targets& y = set.given_targets();
    const auto [model, report] =
        fit(set.x(), {y.values, weights, y.columns}, problem, limits, options);
    meter.refund(limits.evaluations.value_or(0) - report.kernel_evaluations);
    meter.check();
    return model;
  }

  Bench bench_;
  std::vector<Part> parts_;
};

}  // namespace

std::unique_ptr<Trainer> separate_fits(const Bench& bench, std::vector<Part> parts) {
  return std::make_unique<SeparateFits>(bench, std::move(parts));
}

Index separate_cost_per_row(const Limits& limits, Index rows) {
  return 2 * std::min(rows, limits.rank.value_or(rows));
}

}  // namespace mercer::tuning

#include "lab/harness.h"

#include <mercer/errors.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "compute/parallel.h"
#include "lab/learners.h"
#include "lab/ledger.h"
#include "lab/setting.h"
#include "lab/statistics.h"
#include "losses/loss.h"

namespace mercer::lab {
namespace {

/// Different for each purpose, and small enough for any reader of JSON.
std::uint64_t derive(std::uint64_t seed, Index purpose) {
  return mix_hash(seed, static_cast<double>(purpose)) >> 11;
}

void check_features(const Matrix& features, const Setting& setting) {
  const Index most = setting.rank.value_or(max_columns);
  if (features.rows() != setting.m || features.columns() < 1 || features.columns() > most) {
    throw Faulty(
        Fault::wrong_shape,
        fmt::format("the features are {} × {}, for {} rows{}", features.rows(), features.columns(),
                    setting.m, setting.rank ? fmt::format(" and a rank of {}", most) : ""));
  }
  try {
    check_contents(features);
  } catch (const std::invalid_argument& error) {
    throw Faulty(Fault::not_finite, fmt::format("among the features, {}", error.what()));
  }
}

void check_suits(const Learner& learner, const Setting& setting) {
  check_learner(learner);
  if (learner.features &&
      (!std::holds_alternative<Squared>(setting.loss) || setting.lambda == 0 || setting.radius)) {
    refuse("features are for ridge: the squared loss, lambda above 0 and no radius");
  }
  if (learner.on_points && setting.lambda != 0) {
    refuse("{} needs lambda = 0, as its model has no norm", learner.name);
  }
}

double error_of(const Fitted& fitted, const Instance& instance) {
  const std::vector<double> targets = instance.targets();
  if (fitted.values.size() != targets.size()) {
    throw Faulty(Fault::wrong_shape, fmt::format("there are {} values for {} rows",
                                                 fitted.values.size(), targets.size()));
  }
  const LossFunction loss(instance.setting().loss);
  double total = 0;
  for (std::size_t t = 0; t < targets.size(); ++t) total += loss(fitted.values[t], targets[t]);
  if (!std::isfinite(total)) throw Faulty(Fault::not_finite, "the loss is not finite");
  return total / static_cast<double>(targets.size()) - instance.optimum();
}

/// Closes a ledger, however its trial ends.
struct Closing {
  Ledger& ledger;
  ~Closing() { ledger.close(); }
};

void summarise_trials(Measurement& measurement) {
  std::vector<double> errors;
  std::vector<double> missed;
  for (const Trial& trial : measurement.trials) {
    if (trial.error) errors.push_back(*trial.error);
    missed.push_back(trial.missed);
  }
  measurement.missed = estimate(missed);
  measurement.missed.low = std::max(measurement.missed.low, 0.0);
  measurement.missed.high = std::min(measurement.missed.high, 1.0);
  const auto faulty =
      std::ranges::find_if(measurement.trials, [](const Trial& trial) { return !trial.error; });
  if (faulty == measurement.trials.end()) {
    measurement.error = estimate(errors);
    return;
  }
  measurement.notes.push_back(fmt::format(
      "There is no mean error, as {} of the {} answers cannot be scored. In the first, {}.",
      missed.size() - errors.size(), missed.size(), faulty->message));
}

/// Leaves the bounds that apply, and says why one does not.
void sift_bounds(Measurement& measurement, const Learner& learner, bool has_read_targets) {
  const auto is_on_rank = [](const Bound& bound) { return bound.name == rank_theorem; };
  if (learner.on_points) {
    measurement.bounds.clear();
    measurement.notes.emplace_back(
        "No bound applies, as it saw the points. Its model need have no norm, so the error is its "
        "mean loss minus the optimum.");
  } else if (measurement.bounds.empty()) {
    const std::optional<std::string> unmet = unmet_condition(measurement.setting);
    measurement.notes.push_back(
        unmet ? fmt::format("No bound applies: Theorems 1 and 2 need {}.", *unmet)
              : "No bound applies: the paper has none for this objective.");
  } else if ((!learner.features || has_read_targets) &&
             std::erase_if(measurement.bounds, is_on_rank) > 0) {
    measurement.notes.emplace_back(
        learner.features
            ? "Theorem 3 does not apply, as the feature map read the targets."
            : "Theorem 3 does not apply: it is about ridge's coefficients for features.");
  }
}

}  // namespace

void check_learner(const Learner& learner) {
  const int functions =
      (learner.coefficients ? 1 : 0) + (learner.features ? 1 : 0) + (learner.on_points ? 1 : 0);
  if (functions == 1) return;
  refuse("the learner '{}' needs one function, not {}", learner.name, functions);
}

std::optional<Bound> highest_bound(const Measurement& measurement) {
  if (measurement.bounds.empty()) return std::nullopt;
  return std::ranges::max(measurement.bounds, [](const Bound& a, const Bound& b) {
    return a.value * (1 + 1e-9) < b.value;  // Of equals, the first.
  });
}

bool respects_bounds(const Measurement& measurement) {
  return measurement.error && std::ranges::all_of(measurement.bounds, [&](const Bound& bound) {
           return measurement.error->mean >= bound.value * (1 - 1e-9);
         });
}

Harness::Harness(const Trials& trials, const Execution& execution)
    : trials_(trials), execution_(execution), meter_({}, execution) {
  if (trials.count < 2) refuse("an interval needs at least 2 trials, not {}", trials.count);
  check_room("the record of the trials", 16.0 * trials.count);
}

void Harness::begin(const char* stage) {
  meter_.set_stage(stage);
  done_ = 0;
}

std::uint64_t Harness::instance_seed(const Setting& setting, Index trial) const {
  return derive(mix_hash(trials_.seed, static_cast<double>(setting.d)), trial);
}

void Harness::check() {
  if (meter_.interruption()) throw Cancelled();
}

Harness::Outcome Harness::run(const Learner& learner, const Instance& instance,
                              std::uint64_t seed) {
  check();
  const auto ledger = std::make_shared<Ledger>(instance, derive(seed, -1), execution_.cancel);
  const Closing closing{*ledger};
  const Oracle oracle = ledger->oracle();
  Outcome outcome{{.seed = seed}};
  Trial& trial = outcome.trial;
  try {
    if (learner.features) {
      const Matrix features = learner.features(oracle);
      outcome.has_read_targets = ledger->has_shown_targets();
      check_features(features, instance.setting());
      trial.error = instance.error(ridge_coefficients(features, oracle));
    } else if (learner.on_points) {
      ledger->charge_for_points(0);  // It has seen them, even if it then fails.
      const Fitted fitted = learner.on_points(instance, oracle);
      ledger->charge_for_points(fitted.evaluations);
      trial.error = error_of(fitted, instance);
    } else {
      trial.error = instance.error(learner.coefficients(oracle));
    }
  } catch (const BudgetExceeded& exceeded) {
    trial.fault = Fault::overspent;
    trial.message = exceeded.what();
  } catch (const Faulty& faulty) {
    trial.fault = faulty.fault;
    trial.message = faulty.what();
  }
  trial.evaluations = ledger->evaluations();
  trial.missed = ledger->missed();
  try {
    meter_.charge(trial.evaluations);
  } catch (const Interrupted&) {
    throw Cancelled();
  }
  return outcome;
}

std::vector<Measurement> Harness::measure(std::span<const Learner> learners,
                                          const Setting& setting) {
  const std::vector<Bound> all_bounds = bounds(setting);
  for (const Learner& learner : learners) check_suits(learner, setting);
  const Index count = trials_.count;
  std::vector<std::vector<Outcome>> outcomes(learners.size(), std::vector<Outcome>(count));
  std::vector<double> zero_errors(count);
  const auto run_trial = [&](Index trial, bool is_thread_safe, double share) {
    const std::uint64_t seed = instance_seed(setting, trial);
    const Instance instance(setting, seed);
    zero_errors[trial] = instance.error(std::vector<double>(setting.m));
    for (std::size_t k = 0; k < learners.size(); ++k) {
      if (learners[k].is_thread_safe != is_thread_safe) continue;
      outcomes[k][trial] = run(learners[k], instance, seed);
    }
    meter_.set_progress((done_ += share * setting.m) / planned_);
  };
  const double safe_share =
      static_cast<double>(std::ranges::count(learners, true, &Learner::is_thread_safe)) /
      static_cast<double>(learners.size());
  with_threads(execution_.threads, [&] {
    // A method may plan by its threads, so each trial has one, however many run at once.
    parallel_for(safe_share > 0 ? count : 0, 1, [&](Index trial, Index /*end*/) {
      with_threads(1, [&] { run_trial(trial, true, safe_share); });
    });
    for (Index trial = 0; trial < count && safe_share < 1; ++trial) {
      run_trial(trial, false, 1 - safe_share);
    }
  });

  std::vector<Measurement> measurements;
  for (std::size_t k = 0; k < learners.size(); ++k) {
    Measurement measurement{.learner = learners[k].name,
                            .setting = setting,
                            .zero_error = estimate(zero_errors).mean,
                            .bounds = all_bounds};
    for (const Outcome& outcome : outcomes[k]) measurement.trials.push_back(outcome.trial);
    summarise_trials(measurement);
    sift_bounds(measurement, learners[k],
                std::ranges::any_of(outcomes[k], &Outcome::has_read_targets));
    measurements.push_back(std::move(measurement));
  }
  return measurements;
}

Measurement measure(const Learner& learner, const Setting& setting, const Trials& trials,
                    const Execution& execution) {
  Harness harness(trials, execution);
  harness.begin("measuring");
  harness.expect_rows(setting.m);
  return harness.measure({&learner, 1}, setting).front();
}

}  // namespace mercer::lab

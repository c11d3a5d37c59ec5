#include "lab/experiments.h"

#include <fmt/format.h>
#include <mercer/fit.h>

#include <algorithm>
#include <array>
#include <limits>
#include <set>

#include "io/text.h"
#include "lab/learners.h"
#include "lab/setting.h"

namespace mercer::lab {
namespace {

struct Entry {
  const char* name;
  const char* title;
  void (*run)(Workbench&);
};

constexpr auto catalogue = std::to_array<Entry>({
    {"theorem1", "Theorem 1: the absolute loss in a ball", try_theorem1},
    {"corollary2", "Corollary 2: the absolute loss", try_corollary2},
    {"corollary3", "Corollary 3: the hinge loss", try_corollary3},
    {"corollary4", "Corollary 4: the squared loss", try_corollary4},
    {"theorem2", "Theorem 2: the logistic loss", try_theorem2},
    {"threshold", "The threshold", try_threshold},
    {"linear", "The linear loss", try_linear_loss},
    {"theorem3", "Theorem 3: ridge at a low rank", try_theorem3},
    {"variants", "Other instances", try_variants},
});

std::vector<Method> all_methods() {
  std::vector<Method> methods;
  for (int k = 0; k <= static_cast<int>(Method::early_stopping); ++k) {
    methods.push_back(static_cast<Method>(k));
  }
  return methods;
}

void check_plan(const Plan& plan) {
  const std::vector<std::string> known = experiment_names();
  for (const std::string& wanted : plan.experiments) {
    if (std::ranges::count(known, wanted) > 0) continue;
    refuse("unknown experiment {}; choose from {}", io::quote(wanted),
           fmt::format("{}", fmt::join(known, ", ")));
  }
  std::set<std::string> names{std::string(zero_name), std::string(paper_name)};
  for (const Method method : all_methods()) names.emplace(name(method));
  for (const std::string_view map : feature_names) names.emplace(map);
  for (const Learner& learner : plan.learners) {
    check_learner(learner);
    if (names.insert(learner.name).second) continue;
    refuse("there is already a learner named {}", io::quote(learner.name));
  }
}

bool lacks_coefficients(const Trial& trial) { return trial.fault == Fault::no_coefficients; }

}  // namespace

double mean_error(const Measurement& measurement) {
  return measurement.error ? measurement.error->mean : std::numeric_limits<double>::quiet_NaN();
}

double share_of_zero(const Measurement& measurement) {
  return mean_error(measurement) / measurement.zero_error;
}

Index most_evaluations(const Measurement& measurement) {
  Index most = 0;
  for (const Trial& trial : measurement.trials) most = std::max(most, trial.evaluations);
  return most;
}

std::vector<Method> Workbench::methods() const {
  std::vector<Method> chosen = all_methods();
  if (const auto& wanted = plan_.methods) {
    std::erase_if(chosen, [&](Method method) { return std::ranges::count(*wanted, method) == 0; });
  }
  return chosen;
}

std::vector<Learner> Workbench::learners(const Setting& setting,
                                         const std::vector<Method>& methods) {
  std::vector<Learner> found{make_learner(zero_name), make_learner(paper_name)};
  for (const Method method : methods) {
    if (objection(method, problem_of(setting, Gaussian{}))) {
      omit(std::string(name(method)), "it does not support the loss");
    } else {
      found.push_back(make_learner(name(method)));
    }
  }
  std::ranges::copy_if(plan_.learners, std::back_inserter(found),
                       [](const Learner& learner) { return !learner.features; });
  std::erase_if(found, [&](const Learner& learner) {
    const bool needs_a_norm = learner.on_points && setting.lambda > 0;
    if (needs_a_norm) omit(learner.name, "its model has no norm, and so no objective where λ > 0");
    return needs_a_norm;
  });
  return found;
}

void Workbench::omit(const std::string& learner, const std::string& reason) {
  auto& omissions = experiment_.omissions;
  const auto is_same = [&](const Experiment::Omission& other) {
    return other.learner == learner && other.reason == reason;
  };
  if (std::ranges::none_of(omissions, is_same)) omissions.push_back({learner, reason});
}

void Workbench::measure(std::span<const Setting> settings, const std::vector<Method>& methods) {
  measure(settings, [&](const Setting& setting) { return learners(setting, methods); });
}

void Workbench::measure(std::span<const Setting> settings,
                        const std::function<std::vector<Learner>(const Setting&)>& learners_for) {
  Index rows = 0;
  for (const Setting& setting : settings) rows += setting.m;
  harness_.expect_rows(rows);
  for (const Setting& setting : settings) {
    for (Measurement& measurement : harness_.measure(learners_for(setting), setting)) {
      if (std::ranges::all_of(measurement.trials, lacks_coefficients)) {
        omit(measurement.learner, measurement.trials.front().message);
      } else {
        experiment_.measurements.push_back(std::move(measurement));
      }
    }
  }
}

std::vector<const Measurement*> Workbench::of(std::string_view learner) const {
  std::vector<const Measurement*> found;
  for (const Measurement& measurement : experiment_.measurements) {
    if (measurement.learner == learner) found.push_back(&measurement);
  }
  return found;
}

void Workbench::claim(std::string statement, bool holds, std::string evidence) {
  experiment_.claims.push_back({std::move(statement), holds, std::move(evidence)});
}

void Workbench::claim_bounds(std::string statement) {
  std::set<std::string> learners;
  std::string nearest;
  double least = std::numeric_limits<double>::infinity();
  bool holds = true;
  for (const Measurement& measurement : experiment_.measurements) {
    const std::optional<Bound> bound = highest_bound(measurement);
    if (!bound) continue;
    const auto faulty = std::ranges::find_if(measurement.trials, [](const Trial& trial) {
      return trial.fault && !lacks_coefficients(trial);
    });
    if (faulty != measurement.trials.end()) {
      claim(std::move(statement), false,
            fmt::format("At d = {}, an answer of {} cannot be scored: {}.", measurement.setting.d,
                        measurement.learner, faulty->message));
      return;
    }
    if (!measurement.error) continue;
    learners.insert(measurement.learner);
    holds = holds && respects_bounds(measurement);
    if (const double ratio = mean_error(measurement) / bound->value; ratio < least) {
      least = ratio;
      nearest = fmt::format("{} at d = {}, with {:.3g} times the bound of {}", measurement.learner,
                            measurement.setting.d, ratio, bound->name);
      if (!respects_bounds(measurement) && measurement.error->high >= bound->value) {
        nearest += "; its interval reaches the bound, so try more trials";
      }
    }
  }
  claim(std::move(statement), holds && !learners.empty(),
        fmt::format("Of {}, the nearest is {}.", io::count_of(std::ssize(learners), "learner"),
                    nearest));
}

std::vector<std::string> experiment_names() {
  std::vector<std::string> names;
  names.reserve(catalogue.size());
  for (const Entry& entry : catalogue) names.emplace_back(entry.name);
  return names;
}

bool Findings::holds() const {
  return std::ranges::all_of(experiments, [](const Experiment& experiment) {
    return std::ranges::all_of(experiment.claims, &Claim::holds);
  });
}

Findings run(const Plan& plan, const Execution& execution) {
  check_plan(plan);
  Harness harness(plan.trials, execution);
  Findings findings{.trials = plan.trials};
  for (const Entry& entry : catalogue) {
    if (!plan.experiments.empty() && std::ranges::count(plan.experiments, entry.name) == 0)
      continue;
    findings.experiments.push_back({.name = entry.name, .title = entry.title});
    harness.begin(entry.name);
    Workbench bench(harness, plan, findings.experiments.back());
    entry.run(bench);
  }
  findings.seconds = harness.seconds();
  return findings;
}

}  // namespace mercer::lab

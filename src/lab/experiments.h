/// The lab's experiments. Each measures some learners, and then judges its claims by what it saw.
#pragma once

#include <mercer/lab.h>

#include "lab/harness.h"

namespace mercer::lab {

/// One experiment, while it runs.
class Workbench {
 public:
  Workbench(Harness& harness, const Plan& plan, Experiment& experiment)
      : harness_(harness), plan_(plan), experiment_(experiment) {}

  /// The plan's methods.
  [[nodiscard]] std::vector<Method> methods() const;
  /// Records each setting's learners on it, or one's omission if it never gave coefficients.
  void measure(std::span<const Setting> settings,
               const std::function<std::vector<Learner>(const Setting&)>& learners_for);
  /// That, for the two learners that always run, and for those of `methods` and of the plan's own
  /// that can serve the setting.
  void measure(std::span<const Setting> settings, const std::vector<Method>& methods);

  /// What has been recorded of that learner, in order.
  [[nodiscard]] std::vector<const Measurement*> of(std::string_view learner) const;
  void claim(std::string statement, bool holds, std::string evidence);
  /// That every measurement to which a bound applies respects it.
  void claim_bounds(std::string statement);

  [[nodiscard]] Harness& harness() const { return harness_; }
  [[nodiscard]] const Plan& plan() const { return plan_; }
  [[nodiscard]] Experiment& experiment() const { return experiment_; }

 private:
  [[nodiscard]] std::vector<Learner> learners(const Setting& setting,
                                              const std::vector<Method>& methods);
  void omit(const std::string& learner, const std::string& reason);

  Harness& harness_;
  const Plan& plan_;
  Experiment& experiment_;
};

/// NaN if it is unknown, which fails every comparison.
[[nodiscard]] double mean_error(const Measurement& measurement);
/// That, over the zero model's.
[[nodiscard]] double share_of_zero(const Measurement& measurement);
[[nodiscard]] Index most_evaluations(const Measurement& measurement);

// budget_experiments.cc
/// The result from whose setting one of the threshold experiment's comes.
[[nodiscard]] std::string_view result_behind(const Setting& setting);
void try_theorem1(Workbench& bench);
void try_corollary2(Workbench& bench);
void try_corollary3(Workbench& bench);
void try_corollary4(Workbench& bench);
void try_theorem2(Workbench& bench);
void try_threshold(Workbench& bench);
void try_linear_loss(Workbench& bench);
void try_variants(Workbench& bench);
// rank_experiment.cc
void try_theorem3(Workbench& bench);

}  // namespace mercer::lab

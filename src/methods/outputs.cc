#include "methods/outputs.h"

#include <array>
#include <atomic>
#include <map>

#include "compute/parallel.h"
#include "model/problem.h"
#include "solvers/box_plan.h"
#include "solvers/dual.h"
#include "solvers/ridge.h"
#include "solvers/temper.h"

namespace mercer {
namespace {

/// The outputs that one call of a solver serves: ridge targets with the same C, or else just one.
class OutputSolve {
 public:
  OutputSolve(const Examples& examples, const Gram& whole, Indices indices,
              const OutputHooks& hooks)
      : hooks_(&hooks),
        indices_(indices),
        outputs_(indices.size(), {blank_subproblem(examples.set().problem()), {}, {}}),
        iterates_(indices.size()) {
    for_each_output([&](Index k) {
      outputs_[k] = examples.output(indices[k]);
      outputs_[k].sort_by([&](Index example) { return whole.order_key(example); });
    });
  }

  void solve(const Gram& whole, Meter& meter, const SolverSettings& settings) {
    Gram gram = whole.view(outputs_.front().examples, meter);
    SolverSettings own = settings;
    for (const Output& output : outputs_) {
      const Subproblem& problem = output.problem;
      own.journal = own.journal.within(output.examples)
                        .within(problem.targets)
                        .within(problem.weights)
                        .within(std::array{problem.c});
    }
    try {
      for (; started_ < outputs_.size(); ++started_) iterates_[started_] = start(gram, own);
    } catch (const Interrupted& interruption) {
      for (Iterate& iterate : iterates_) iterate.stop = interruption.reason;
      return;
    }
    Journal::Timer timer(own.journal);
    if (outputs_.size() == 1) {
      solve_dual(gram, outputs_.front().problem, own, iterates_.front());
    } else {
      std::vector<Subproblem> problems;
      problems.reserve(outputs_.size());
      for (Output& output : outputs_) problems.push_back(std::move(output.problem));
      solve_ridge(gram, problems, own, iterates_);
      for (std::size_t k = 0; k < problems.size(); ++k)
        outputs_[k].problem = std::move(problems[k]);
    }
    // A short solve is sooner run again.
    if (timer.rings(0.01) || meter.interruption()) {
      for (Index k = 0; k < std::ssize(iterates_); ++k)
        own.journal.put(k, iterates_[k].coefficients);
    }
    if (hooks_->follow && outputs_.size() == 1 && iterates_.front().has_values) {
      own.journal = {};
      hooks_->follow(outputs_.front(), indices_.front(), gram, own, iterates_.front());
    }
  }

  [[nodiscard]] bool wants_more() const {
    return std::ranges::all_of(iterates_, &Iterate::has_values) &&
           std::ranges::any_of(iterates_, [](const Iterate& iterate) {
             return iterate.stop == StopReason::budget || iterate.stop == StopReason::time_limit;
           });
  }

  void finish(const Examples& examples, const SolverSettings& settings) {
    // A sample's solve may be one stage of several, and the next resumes from its coefficients.
    const bool is_the_model = examples.is_whole() && !settings.for_lower_bound;
    for_each_output([&](Index k) {
      if (is_the_model && std::ssize(iterates_[k].values) == outputs_[k].problem.size()) {
        temper(outputs_[k].problem, iterates_[k]);
      }
      hooks_->finish(outputs_[k], indices_[k], iterates_[k]);
    });
  }

 private:
  template <class Visitor>
  void for_each_output(const Visitor& visit) {
    parallel_for(std::ssize(outputs_), 16, [&](Index begin, Index end) {
      for (Index k = begin; k < end; ++k) visit(k);
    });
  }

  /// The next output's first point.
  [[nodiscard]] Iterate start(Gram& gram, const SolverSettings& settings) const {
    const Output& output = outputs_[started_];
    std::vector<double> kept(settings.journal ? output.problem.size() : 0);
    if (!output.problem.loss.is<LinearLoss>() &&
        settings.journal.read(static_cast<Index>(started_), kept)) {
      return resume_from(gram, output.problem, settings, std::move(kept));
    }
    return hooks_->start ? hooks_->start(output, indices_[started_], gram)
                         : Iterate(output.problem.size());
  }

  const OutputHooks* hooks_;
  Indices indices_;
  std::vector<Output> outputs_;
  std::vector<Iterate> iterates_;
  std::size_t started_ = 0;
};

using Groups = std::vector<std::vector<Index>>;

Groups group_outputs(const Examples& examples, const OutputHooks& hooks, bool shares_passes) {
  const TrainingSet& set = examples.set();
  Groups groups;
  std::map<double, std::size_t> group_of_cost;
  for (Index index = 0; index < set.outputs(); ++index) {
    if (examples.lone_target(index) || (hooks.is_wanted && !hooks.is_wanted(index))) continue;
    std::size_t group = groups.size();
    if (shares_passes && set.is_ridge() && !set.classifies() && !set.problem().radius) {
      const double c = cost_of(set.problem(), set.rows(), index);
      group = group_of_cost.try_emplace(c, group).first->second;
    }
    if (group == groups.size()) groups.emplace_back();
    groups[group].push_back(index);
  }
  return groups;
}

void solve_in_turns(const Examples& examples, const Gram& gram, const Groups& groups,
                    const SolverSettings& settings, const OutputHooks& hooks) {
  Meter& meter = gram.meter();
  constexpr int further_sweeps = 4;
  std::vector<OutputSolve> waiting;
  std::size_t finished = 0;
  const auto take_turn = [&](OutputSolve job, std::size_t turns_left, int sweep) {
    const bool is_first = sweep == 0;
    if (!meter.interruption() || is_first) {
      Meter share(meter, 1 / static_cast<double>(turns_left));
      job.solve(gram, share, settings);
    }
    if (job.wants_more() && sweep < further_sweeps && !meter.interruption()) {
      waiting.push_back(std::move(job));
      return;
    }
    job.finish(examples, settings);
    meter.set_progress(static_cast<double>(++finished) / static_cast<double>(groups.size()));
  };
  for (std::size_t k = 0; k < groups.size() && !meter.interruption(); ++k) {
    take_turn(OutputSolve(examples, gram, groups[k], hooks), groups.size() - k, 0);
  }

  for (int sweep = 1; sweep <= further_sweeps; ++sweep) {
    std::vector<OutputSolve> jobs = std::exchange(waiting, {});
    for (std::size_t k = 0; k < jobs.size(); ++k) {
      take_turn(std::move(jobs[k]), jobs.size() - k, sweep);
    }
  }
}

/// Takes what the class pairs share out of the settings' memory.
Gram share_between_pairs(const Examples& examples, const Gram& gram, SolverSettings& settings) {
  const TrainingSet& set = examples.set();
  const bool wants_kernel_rows = set.class_count() > 2 && !set.is_ridge() &&
                                 !set.is_closed_form() && !settings.float64 &&
                                 gram.traits().fastest == Precision::float32 &&
                                 !gram.meter().evaluations_left() && !gram.traits().is_free;
  if (!wants_kernel_rows) return gram.view(all_indices(gram.size()), gram.meter());
  const Index offered = std::min(settings.memory_bytes / 4, most_to_speed_up / 2);
  Index left = offered;
  Gram shared = gram.in_groups(examples.class_starts(), left);
  settings.memory_bytes -= offered - left;
  return shared;
}

}  // namespace

void solve_outputs(const Examples& examples, const Gram& gram, const SolverSettings& settings,
                   const OutputHooks& hooks) {
  const Groups groups = group_outputs(examples, hooks, allows_whole_passes(gram, settings));
  if (groups.empty()) return;
  const Index count = std::ssize(groups);
  Meter& meter = gram.meter();
  meter.set_stage("solving");
  SolverSettings each = settings;
  each.reports_progress = count == 1;
  each.is_alone = settings.is_alone && count == 1;

  const bool can_run_out = meter.seconds_left() || (meter.is_limited() && !gram.traits().is_free);
  if (count > 1 && settings.reserve_for_values && can_run_out) {
    solve_in_turns(examples, gram, groups, each, hooks);
    return;
  }
  // A ridge solver uses all the memory and threads that it can get.
  const Index at_once =
      examples.set().is_ridge() || gram.traits().is_remote ? 1 : std::min(count, thread_count());
  const Gram shared = share_between_pairs(examples, gram, each);
  each.memory_bytes /= at_once;
  each.cache_bytes /= at_once;
  std::atomic<Index> finished = 0;
  parallel_for(count, at_once == 1 ? count : 1 + count / 4096, [&](Index begin, Index end) {
    for (Index k = begin; k < end && !meter.interruption(); ++k) {
      OutputSolve job(examples, gram, groups[k], hooks);
      job.solve(shared, meter, each);
      job.finish(examples, settings);
      meter.set_progress(static_cast<double>(++finished) / static_cast<double>(count));
    }
  });
}

}  // namespace mercer

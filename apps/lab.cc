#include <fmt/format.h>
#include <mercer/lab.h>

#include <algorithm>

#include "commands.h"
#include "flag_groups.h"
#include "option_flags.h"
#include "pages.h"

namespace mercer::cli {
namespace {

struct Lab {
  lab::Plan plan;
  std::optional<std::filesystem::path> html;
  int threads = 0;
};

void declare(Parser& command, Lab& values) {
  lab::Plan& plan = values.plan;
  const auto add_experiment = [&plan](Text text) {
    const std::vector<std::string> known = lab::experiment_names();
    if (std::ranges::count(known, text) == 0) {
      refuse(text, fmt::format("one of {}", fmt::join(known, ", ")));
    }
    plan.experiments.push_back(text);
  };
  const auto add_method = [&plan](Text text) {
    (plan.methods ? *plan.methods : plan.methods.emplace()).push_back(make_method(text));
  };
  add_html(command, values.html);
  Flags flags(command, "Experiments (separate a LIST with commas, or repeat the flag)");
  flags
      .list("--experiment", "Which to run: " + one_of(lab::experiment_names()) + " (default: all)",
            add_experiment)
      .repeatable();
  flags.list("--method", "Which of train's methods to run (default: all)", add_method).repeatable();
  flags.one("--trials", "N",
            fmt::format("Random problems to average over (default: {})", plan.trials.count),
            plan.trials.count, whole<Index, 2>);
  flags.one("--seed", "S", "Random seed (default: 0)", plan.trials.seed, whole<std::uint64_t, 0>);
  add_threads(flags, values.threads);
}

void run(const Lab& values, Console& console) {
  check_html(values.html, {});
  const lab::Findings findings =
      lab::run(values.plan, {.threads = values.threads, .progress = console.progress()});
  for (const lab::Experiment& experiment : findings.experiments) {
    for (const lab::Claim& claim : experiment.claims) {
      if (claim.holds) continue;
      console.warn(fmt::format("Not confirmed in {}: {}", experiment.name, claim.statement));
    }
  }
  present(lab::to_page(findings), lab::to_json(findings), values.html, console);
}

}  // namespace

Action lab_command(Parser& command) { return make_action<Lab>(command, declare, run); }

}  // namespace mercer::cli

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "commands.h"
#include "encoding_choice.h"
#include "flag_groups.h"
#include "option_flags.h"
#include "pages.h"
#include "problem_choice.h"

namespace mercer::cli {
namespace {

struct Sweeping : Fitting {
  std::optional<std::filesystem::path> html;
  std::vector<std::string> budgets;  ///< Each may be a share of a row count that is not yet known.
  Sweep sweep;
};

void declare(Parser& command, Sweeping& sweeping) {
  add_file(command, "DATA", data_help, sweeping.data.path);
  add_html(command, sweeping.html);
  Sweep& sweep = sweeping.sweep;
  Flags flags(command, "Sweep (LIST has commas; with neither budgets nor ranks, both are chosen)");
  flags.list("--budgets", "Evaluations, or shares such as 0.1%,1%", [&sweeping](Text text) {
    std::ignore = parse_budget(text, 1);
    sweeping.budgets.push_back(text);
  });
  flags.list("--ranks", "Support vectors, landmarks or random features",
             [&sweep](Text text) { sweep.ranks.push_back(whole_from(text, 1)); });
  flags.list("--methods",
             "As for train (Mercer's own), or all to add the\nlearners from the literature",
             [&sweep](Text text) {
               if (text == "all") {
                 sweep.adds_learners = true;
               } else {
                 sweep.methods.push_back(make_method(text));
               }
             });
  flags.one("--held-out", "SHARE", "The rows to judge by (0.2, up to 10,000 rows)",
            sweep.held_out_share, fraction);
  flags.one(
      "--slack", "E",
      "How far above the lowest error is as good, such\nas 0.005 (that error's standard error)",
      sweep.slack, non_negative);
  flags.set("--no-gaps", "Spend nothing on certificates", sweep.finds_gaps, false);
  flags.one("--time", "TIME", "For the whole sweep (90s, or none with a list)", sweep.seconds,
            parse_seconds);
  flags.one("--memory", "SIZE", "Working memory for each fit", sweep.memory_bytes, parse_bytes);
  add_encoding(command, sweeping.encoding);
  add_kernel(command, sweeping.problem);
  add_objective(command, sweeping.problem);
  Flags solver(command, "Solver");
  for (const Option& option : option_table(sweeping.options)) {
    const bool is_offered =
        option.topic == Option::Topic::solver || option.topic == Option::Topic::limits;
    if (is_offered && option.name != "method") add_option(solver, option);
  }
  add_reading(command, sweeping.data.options);
}

/// How to have `train` make the recommended fits.
auto recommended_flags(const Frontier& frontier) {
  std::vector<std::vector<std::string>> rows;
  for (const std::optional<Index> place : {frontier.least_budget, frontier.least_rank}) {
    if (!place) continue;
    const Frontier::Point& point = frontier.points[*place];
    const char* limit = point.budget ? "budget" : "rank";
    rows.push_back(
        {fmt::format("least {}", limit),
         fmt::format("--{} {} --method {}", limit, point.budget.value_or(point.rank.value_or(0)),
                     name(point.method))});
  }
  return rows;
}

void run(const Sweeping& sweeping, Console& console) {
  Sweep sweep = sweeping.sweep;
  if (sweep.adds_learners && !sweep.methods.empty()) {
    throw UsageError("--methods: all stands for the whole list");
  }
  check_flags(sweeping.problem, sweeping.encoding.task);
  check_html(sweeping.html, {sweeping.data.path});
  TrainingOptions encoding = sweeping.encoding;
  encoding.threads = sweeping.options.threads;
  const EncodedDataset training =
      read_training_set(sweeping.data, encoding, sweeping.problem, console);
  const EncodedData& data = training.data;
  const Problem problem = choose_problem(sweeping.problem, training, nullptr, console);
  console.note(fmt::format("Fitting with {}.", describe(problem)));

  for (Text budget : sweeping.budgets) sweep.budgets.push_back(parse_budget(budget, data.x.rows()));
  sweep.target_scale = training.schema.target_scale;
  Options options = sweeping.options;
  options.progress = console.progress();
  const Frontier result = frontier(data.x, data.targets(), problem, sweep, options);
  console.tell({}, result.warnings);

  Page page = to_page(result);
  if (!training.schema.target.empty()) page.title += " in predicting " + training.schema.target;
  std::ranges::move(recommended_flags(result),
                    std::back_inserter(page.sections.front().tables.front().rows));
  auto& facts = page.sections.back().tables.front().rows;
  facts.insert(facts.begin(),
               {{"data", sweeping.data.path.filename().native()}, {"problem", describe(problem)}});
  present(page, to_json(result), sweeping.html, console);
}

}  // namespace

Action frontier_command(Parser& command) { return make_action<Sweeping>(command, declare, run); }

}  // namespace mercer::cli

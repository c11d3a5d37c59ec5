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
  std::optional<std::filesystem::path> model;
  std::vector<std::string> budgets;  ///< Each may be a share of a row count that is not yet known.
  Sweep sweep;
};

void declare(Parser& command, Sweeping& sweeping) {
  add_file(command, "DATA", data_help, sweeping.data.path);
  add_html(command, sweeping.html);
  Flags(command, "Options")
      .one("--model", "MODEL",
           "Use the kernel, loss, regularisation and encoding of a model from tune, train or auto. "
           "Other flags override them",
           sweeping.model, verbatim);
  Sweep& sweep = sweeping.sweep;
  Flags flags(command, "What to try (separate a LIST with commas)");
  flags.list("--budgets",
             "Kernel evaluations, as counts or as shares of the kernel matrix, such as 0.1%,1%. "
             "With neither this nor --ranks, a range of each is tried",
             [&sweeping](Text text) {
               std::ignore = parse_budget(text, 1);
               sweeping.budgets.push_back(text);
             });
  flags.list("--ranks", "Model sizes, in support vectors, landmarks or random features",
             [&sweep](Text text) { sweep.ranks.push_back(whole_from(text, 1)); });
  flags.list("--methods",
             "Which of train's methods to try (default: exact, auto and the five approximations); "
             "all adds the other learners",
             [&sweep](Text text) {
               if (text == "all") {
                 sweep.adds_learners = true;
               } else {
                 sweep.methods.push_back(make_method(text));
               }
             });
  flags.one("--held-out", "SHARE",
            "The fraction of rows held out to measure the error (default: 0.2, up to 10,000 rows)",
            sweep.held_out_share, fraction);
  flags.one("--slack", "E",
            "An error at most this far above the lowest matches it, such as 0.005 (default: one "
            "standard error)",
            sweep.slack, non_negative);
  flags.set("--no-gaps", "Do not spend extra evaluations on gaps", sweep.finds_gaps, false);
  flags.one("--time", "TIME",
            "Time limit for all the fits (default: 90s, or none if budgets or ranks are listed)",
            sweep.seconds, parse_seconds);
  flags.one("--memory", "SIZE", "Memory limit for each fit", sweep.memory_bytes, parse_bytes);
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
        {fmt::format("recommended {}", limit),
         fmt::format("--{} {} --method {}", limit, point.budget.value_or(point.rank.value_or(0)),
                     name(point.method))});
  }
  return rows;
}

/// The model of --model, which must record a whole problem.
Model load_tuned(const std::filesystem::path& path) {
  Model model = load(path);
  check_has_objective(model, "to fit again");
  if (imported_type(model)) {
    throw UsageError(
        "--model: a LIBSVM model does not record its C, nu or epsilon; give the kernel and those "
        "as flags instead");
  }
  if (std::holds_alternative<Custom>(model.problem().kernel)) {
    throw UsageError(
        "--model: this model's kernel is a custom function, which a file cannot hold; call "
        "frontier from Python or C++");
  }
  return model;
}

void run(const Sweeping& sweeping, Console& console) {
  Sweep sweep = sweeping.sweep;
  if (sweep.adds_learners && !sweep.methods.empty()) {
    throw UsageError("--methods: all stands for the whole list, so give it alone");
  }
  check_html(sweeping.html, {sweeping.data.path, sweeping.model.value_or("")});
  std::optional<Model> tuned;
  if (sweeping.model) tuned = load_tuned(*sweeping.model);
  check_flags(sweeping.problem, tuned ? task_of(tuned->problem()) : sweeping.encoding.task);
  TrainingOptions encoding = sweeping.encoding;
  encoding.threads = sweeping.options.threads;
  const EncodedDataset training =
      tuned ? read_training_set_again(sweeping.data, encoding, *tuned, "--model", console)
            : read_training_set(sweeping.data, encoding, sweeping.problem, console);
  const EncodedData& data = training.data;
  const Problem problem =
      choose_problem(sweeping.problem, training, tuned ? &tuned->problem() : nullptr, console);
  console.note(fmt::format("Fitting with {}.", describe(problem)));

  for (Text budget : sweeping.budgets) sweep.budgets.push_back(parse_budget(budget, data.x.rows()));
  sweep.target_scale = training.schema.target_scale;
  Options options = sweeping.options;
  options.progress = console.progress();
  const Frontier result = frontier(data.x, data.targets(), problem, sweep, options);
  console.tell({}, result.warnings);

  Page page = to_page(result);
  if (!training.schema.target.empty()) page.title += " for " + training.schema.target;
  if (tuned && tuned->parts().insight) {
    page.sections.front().paragraphs.emplace_back(
        "These are the costs of one fit. mercer auto chooses its own method, and spends about two "
        "thirds of a budget on learning the kernel and measuring the error, so give it about three "
        "times as much. The held-out rows were drawn at random, so the errors are too low for a "
        "model that was fitted with --time-column or --groups: use them only to compare budgets.");
  } else {
    std::ranges::move(recommended_flags(result),
                      std::back_inserter(page.sections.front().tables.front().rows));
  }
  auto& facts = page.sections.back().tables.front().rows;
  facts.insert(facts.begin(),
               {{"data", sweeping.data.path.filename().native()}, {"problem", describe(problem)}});
  present(page, to_json(result), sweeping.html, console);
}

}  // namespace

Action frontier_command(Parser& command) { return make_action<Sweeping>(command, declare, run); }

}  // namespace mercer::cli

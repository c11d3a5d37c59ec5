#include <fmt/core.h>

#include <cmath>

#include "commands.h"
#include "encoding_choice.h"
#include "files.h"
#include "flag_groups.h"
#include "interrupt.h"
#include "json.h"
#include "option_flags.h"
#include "outputs.h"
#include "pages.h"
#include "problem_choice.h"

namespace mercer::cli {
namespace {

struct Tune : Fitting {
  std::filesystem::path output;
  std::optional<std::filesystem::path> html;
  Search search;
  HoldOutColumns held;
};

/// "1,10,100", or "1:100:3" for as many values in equal ratios.
std::vector<double> values_to_try(Text text) {
  const std::vector<std::string> range = split_at(text, ':');
  std::vector<double> values;
  if (range.size() == 1) {
    for (Text piece : split_at(text, ',')) values.push_back(finite_positive(piece));
    return values;
  }
  constexpr Index most = 1000;
  if (range.size() != 3 || whole_from(range[2], 2) > most) {
    refuse(text, fmt::format("a list such as 1,10,100, or LOW:HIGH:N with N up to {}", most));
  }
  const double low = finite_positive(range[0]), high = finite_positive(range[1]);
  const Index steps = whole_from(range[2], 2) - 1;
  for (Index k = 0; k <= steps; ++k) {
    const double share = static_cast<double>(k) / static_cast<double>(steps);
    // Twelve digits, so that 1:100:3 has exactly 10 in it.
    values.push_back(
        finite(fmt::format("{:.12g}", std::pow(low, 1 - share) * std::pow(high, share))));
  }
  return values;
}

void declare(Parser& command, Tune& tune) {
  add_file(command, "DATA", data_help, tune.data.path);
  add_model_output(command, tune.output);
  add_html(command, tune.html);
  add_options(command, tune, Option::Topic::model);
  Search& search = tune.search;
  Flags flags(command,
              "Search (a LIST is 1,10,100 or LOW:HIGH:N; use --gamma or -C to fix a value)");
  flags.one("--gammas", "LIST", "Values of gamma to try (default: a range that suits the data)",
            search.gammas, values_to_try);
  const Flag cs =
      flags.one("--cs", "LIST", "Values of C to try (default: a range that suits the data)",
                search.cs, values_to_try);
  const Flag lambdas = flags
                           .one("--lambdas", "LIST", "Values of lambda to try, instead of C",
                                search.lambdas, values_to_try)
                           .excludes(cs);
  flags
      .one("--alphas", "LIST",
           "Values of ridge's alpha to try, instead of C; implies --loss squared", search.alphas,
           values_to_try)
      .excludes(cs)
      .excludes(lambdas);
  flags.each("--folds", "N|loo",
             "Cross-validation folds (default: 5), or loo for leave-one-out, which only ridge "
             "supports and uses by default on up to 4,000 rows",
             [&search](Text text) {
               search.leave_one_out = text == "loo";
               if (!search.leave_one_out) search.fold_count = whole_from(text, 2);
             });
  flags.set("--log-loss", "Choose by log-loss instead of accuracy", search.log_loss);
  flags.set("--no-prune",
            "Run every setting on every fold, without dropping those that fall behind",
            search.prune, false);
  add_validation(command, search.scoring, tune.held);
  add_encoding(command, tune.encoding);
  add_kernel(command, tune.problem);
  add_objective(command, tune.problem);
  add_options(command, tune, Option::Topic::limits);
  add_options(command, tune, Option::Topic::solver);
  add_reading(command, tune.data.options);
}

/// The flags' problem, with the first of any listed regularisations standing for them all.
ProblemRequest with_listed(ProblemRequest problem, const Search& search) {
  if (problem.gamma && !search.gammas.empty()) throw UsageError("--gamma excludes --gammas");
  const bool is_listed = !search.cs.empty() || !search.lambdas.empty() || !search.alphas.empty();
  if (is_listed && (problem.c || problem.lambda || problem.alpha)) {
    throw UsageError("-C, --lambda and --alpha exclude --cs, --lambdas and --alphas");
  }
  if (!search.cs.empty()) problem.c = search.cs[0];
  if (!search.lambdas.empty()) problem.lambda = search.lambdas[0];
  if (!search.alphas.empty()) problem.alpha = search.alphas[0];
  return problem;
}

/// What `tune` takes, on this rank.
struct Posed {
  EncodedDataset training;
  Problem problem;
  Search search;
  Limits limits;
};

Posed pose_search(const Tune& tune, Console& console) {
  const ProblemRequest arguments = with_listed(tune.problem, tune.search);
  check_flags(arguments, tune.encoding.task);
  check_model_and_html(tune.output, tune.html, {tune.data.path});
  TrainingOptions encoding = tune.encoding;
  encoding.threads = tune.options.threads;
  DataArguments file = tune.data;
  file.memory_bytes = tune.limits.memory_bytes;
  const bool names_rows = !tune.held.groups.empty() || !tune.held.time.empty();
  if (names_rows && (tune.search.leave_one_out || console.ranks() != nullptr))
    throw UsageError("--groups and --time-column exclude --folds loo and mpirun");
  auto [training, hold_out] =
      read_training_set(file, encoding, arguments, tune.held, console, console.share());

  Problem problem = choose_problem(arguments, training, nullptr, console);
  if (!arguments.c && !arguments.lambda && !arguments.alpha) {
    problem.c.reset();
    problem.alpha.clear();
  }
  Search search = tune.search;
  search.folds = folds_for(training, hold_out, search.fold_count.value_or(5), tune.options.seed);
  if (names_rows) search.fold_count.reset();
  if (arguments.gamma && has_gamma(problem.kernel))
    search.gammas = {parameters(problem.kernel).gamma};
  Limits limits = tune.limits;
  if (tune.budget) limits.evaluations = parse_budget(*tune.budget, training.data.total_rows());
  return {std::move(training), std::move(problem), std::move(search), limits};
}

void run(const Tune& tune, Console& console) {
  Posed posed;
  run_together(console.ranks(), [&] { posed = pose_search(tune, console); });
  const auto& [training, problem, search, limits] = posed;
  const EncodedData& data = training.data;
  Options options = tune.options;
  options.communicator = console.ranks();
  options.progress = console.progress();
  Tuning tuning = mercer::tune(data.x, data.targets(), problem, search, limits, options);
  const Model& model = tuning.model = with_schema(tuning.model, training.schema);
  console.tell(model.parts().report.notes, model.parts().report.warnings);
  if (training.schema.target_scale != 1)
    console.note("Scores are for the standardised target, unless they say otherwise.");
  const bool is_first = console.share().rank == 0;
  run_together(console.ranks(), [&] {
    if (is_first) write_model(tune.output, model);
  });
  if (!is_first) return;

  Page::Table table = fit_table(model, limits.evaluations);
  table.rows.insert(table.rows.begin(), {"problem", describe(model)});
  table.rows.push_back({"saved to", tune.output.native()});
  Page page = to_page(tuning);
  page.sections.push_back(
      {.heading = "The final model (its time and evaluations include the search)",
       .tables = {std::move(table)}});
  Json json = model_json(model);
  json["model"] = tune.output.native();
  json["budget"] = or_null(limits.evaluations);
  json["tuning"] = Json::parse(to_json(tuning));
  present(page, json.dump(-1, ' ', false, Json::error_handler_t::replace), tune.html, console);
}

}  // namespace

Action tune_command(Parser& command) { return make_action<Tune>(command, declare, run); }

}  // namespace mercer::cli

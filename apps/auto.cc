#include <fmt/core.h>

#include "commands.h"
#include "encoding_choice.h"
#include "files.h"
#include "flag_groups.h"
#include "json.h"
#include "option_flags.h"
#include "outputs.h"
#include "pages.h"

namespace mercer::cli {
namespace {

struct Auto : Fitting {
  std::filesystem::path output;
  std::optional<std::filesystem::path> html;
  Scoring scoring = Scoring::usual;
  HoldOutColumns held;
};

void declare(Parser& command, Auto& given) {
  add_file(command, "DATA", data_help, given.data.path);
  add_model_output(command, given.output);
  add_html(command, given.html);
  add_validation(command, given.scoring, given.held);
  add_encoding(command, given.encoding);
  Flags limits(command, "Limits");
  add_budget(limits, given.budget);
  for (const Option& option : option_table(given.limits)) {
    if (option.name != "budget") add_option(limits, option);
  }
  Flags rest(command, "Options");
  for (const Option& option : option_table(given.options)) {
    if (option.name == "random_state" || option.name == "n_jobs") add_option(rest, option);
  }
  add_reading(command, given.data.options);
}

Json score_json(const std::optional<Validation>& score) {
  return score ? Json{{"error", score->error}, {"low", score->low}, {"high", score->high}} : Json();
}

void run(const Auto& given, Console& console) {
  if (console.ranks() != nullptr)
    throw UsageError("auto runs in one process, and not under mpirun");
  if (given.encoding.task == Task::one_class)
    throw UsageError("auto needs a target, and --task one-class has none; use train");
  check_model_and_html(given.output, given.html, {given.data.path});
  TrainingOptions encoding = given.encoding;
  encoding.threads = given.options.threads;
  DataArguments file = given.data;
  file.memory_bytes = given.limits.memory_bytes;
  const auto [training, hold_out] = read_training_set(file, encoding, {}, given.held, console);
  const Execution execution = execution_for(file, encoding.threads, console);
  const AutoOptions options{given.scoring, hold_out, given.options.seed};
  Limits limits = given.limits;
  if (given.budget) limits.evaluations = parse_budget(*given.budget, training.data.total_rows());
  const AutoFit result = fit_auto(training, options, limits, execution);
  const Model& model = result.model;
  console.tell(model.parts().report.notes, model.parts().report.warnings);
  write_model(given.output, model);

  Page page = to_page(result);
  Page::Table table = fit_table(model, limits.evaluations);
  table.rows.push_back({"saved to", given.output.native()});
  page.sections.push_back({.heading = "The fit", .tables = {std::move(table)}});
  Json json = model_json(model);
  json.update({{"model", given.output.native()},
               {"budget", or_null(limits.evaluations)},
               {"importances", model.parts().insight.value().importances},
               {"auc", or_null(result.appraisal.class_scores.auc)},
               {"log_loss", or_null(result.appraisal.class_scores.log_loss)},
               {"held_out",
                {{"model", score_json(result.appraisal.model)},
                 {"linear", score_json(result.appraisal.linear)},
                 {"constant", score_json(result.appraisal.constant)}}}});
  present(page, json.dump(-1, ' ', false, Json::error_handler_t::replace), given.html, console);
}

}  // namespace

Action auto_command(Parser& command) { return make_action<Auto>(command, declare, run); }

}  // namespace mercer::cli

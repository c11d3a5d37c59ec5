#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "commands.h"
#include "files.h"
#include "flag_groups.h"
#include "json.h"
#include "option_flags.h"
#include "problem_choice.h"

namespace mercer::cli {
namespace {

struct Certify : ModelAndData {
  std::optional<std::string> budget;
  ProblemRequest problem;  ///< What a LIBSVM model does not record.
};

void declare(Parser& command, Certify& certify) {
  Flags options(command, "Options");
  add_budget(options, certify.budget,
             "Spend up to this many kernel evaluations, or this share such as 5%, on raising the "
             "lower bound (default: only the bound that the model itself gives)");
  add_model_and_data(command, certify);
  Flags(command, columns_heading)
      .one("--weight", "COLUMN", "The column of row weights (default: as in training)",
           certify.encoding.weight, verbatim);
  Flags objective(command, "Objective (for a LIBSVM model, which does not record it)");
  objective.one("-C", "C", "svm-train's -c", certify.problem.c, positive);
  objective.one("--nu", "N", "svm-train's -n", certify.problem.nu, share);
  objective.one("--epsilon", "E", "svm-train's -p", certify.problem.epsilon, non_negative);
  add_class_weights(objective, certify.problem);
}

/// The model with the objective that it is to be held to.
Model with_objective(const Model& model, const ProblemRequest& arguments, const EncodedData& data,
                     Console& console) {
  const Index rows = data.total_rows();
  if (const std::optional<SvmType> type = imported_type(model)) {
    ModelParts parts = model.parts();
    parts.problem =
        complete_problem(arguments, *type, parts.problem, {.data = data, .classes = parts.classes});
    parts.training_rows = std::max(parts.training_rows, rows);
    parts.metadata.clear();
    console.note(fmt::format("Certifying for {}.", describe(parts.problem)));
    return Model(std::move(parts));
  }
  if (arguments.c || arguments.nu || arguments.epsilon || arguments.weighs_classes()) {
    throw UsageError("only a LIBSVM model takes flags for its objective: this one records its own");
  }
  if (rows != model.parts().training_rows) {
    console.warn(
        fmt::format("The model was trained on {}. This certificate is for the problem on these {}.",
                    io::count_of(model.parts().training_rows, "row"), io::with_commas(rows)));
  }
  return model;
}

void run(const Certify& certify, Console& console) {
  std::optional<Model> saved;
  std::optional<Model> model;
  EncodedData data;
  run_together(console.ranks(), [&] {
    check_has_objective(saved.emplace(load(certify.model)), "to certify");
    data =
        read_new_rows(certify, *saved, EncodeOptions::Purpose::certify, console, console.share());
    model = with_objective(*saved, certify.problem, data, console);
  });
  const Index rows = data.total_rows();
  std::optional<Index> budget;
  if (certify.budget) budget = parse_budget(*certify.budget, rows);

  const auto start = std::chrono::steady_clock::now();
  Execution execution = execution_for(certify.data, certify.threads, console);
  execution.communicator = console.ranks();
  const Certificate certificate =
      mercer::certify(*model, data.x, data.targets(), budget, execution);
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  console.tell(certificate.notes);

  Json json = model_json(*saved);
  json.update({{"problem", Json::parse(to_json(model->problem()))},
               {"objective", or_null(certificate.objective)},
               {"lower_bound", or_null(certificate.lower_bound)},
               {"gap", or_null(certificate.gap)},
               {"training_loss", or_null(certificate.training_loss)},
               {"kernel_evaluations", certificate.kernel_evaluations},
               {"seconds", seconds.count()},
               {"budget", or_null(budget)},
               {"rows", rows}});
  Page::Table table = certificate_table(certificate, rows, budget);
  table.rows.insert(table.rows.begin(), {"seconds", fmt::format("{:.3f}", seconds.count())});
  console.finish(std::move(json), to_text(table));
}

}  // namespace

Action certify_command(Parser& command) { return make_action<Certify>(command, declare, run); }

}  // namespace mercer::cli

#include <fmt/core.h>

#include "commands.h"
#include "encoding_choice.h"
#include "files.h"
#include "flag_groups.h"
#include "interrupt.h"
#include "json.h"
#include "option_flags.h"
#include "outputs.h"
#include "problem_choice.h"

namespace mercer::cli {
namespace {

struct Train : Fitting {
  std::filesystem::path output;
  std::optional<std::filesystem::path> start;  ///< Of a model to resume from.
};

void declare(Parser& command, Train& train) {
  add_file(command, "DATA", data_help, train.data.path);
  add_model_output(command, train.output);
  add_options(command, train, Option::Topic::model);
  add_encoding(command, train.encoding);
  add_kernel(command, train.problem);
  add_objective(command, train.problem);
  add_options(command, train, Option::Topic::limits);
  add_options(command, train, Option::Topic::solver);
  Flags(command, "Solver")
      .one("--warm-start", "MODEL",
           "Continue from a model of the same data. Its encoding is kept, and so are its kernel "
           "and objective unless flags override them",
           train.start, verbatim);
  const auto checkpoints = add_options(command, train, Option::Topic::checkpoints);
  Flag(checkpoints.at("checkpoint_every")).needs(checkpoints.at("checkpoint"));
  add_reading(command, train.data.options);
}

void check_landmarks(const Options& options) {
  if (options.landmarks.rule == LandmarkRule::automatic) return;
  if (options.method == Method::automatic || options.method == Method::nystrom) return;
  throw UsageError(
      fmt::format("--landmarks is for --method nystrom, not {}", name(options.method)));
}

void check_files(const Train& train, Index rank) {
  const std::initializer_list<std::filesystem::path> inputs{train.data.path,
                                                            train.start.value_or("")};
  if (rank == 0) {
    check_model_output(train.output, inputs);
  } else {
    keep_outputs_as_private_as(inputs);  // Each rank has a checkpoint.
  }
  if (train.options.checkpoint.path.empty()) return;
  const std::filesystem::path checkpoint = checkpoint_path(train.options.checkpoint, rank);
  std::error_code unknown;
  const auto place = [&](const auto& path) { return weakly_canonical(absolute(path), unknown); };
  if (place(checkpoint) == place(train.output)) {
    throw UsageError("the checkpoint and the model cannot be the same file");
  }
}

/// What `fit` takes, on this rank.
struct Training {
  std::optional<Model> start;
  EncodedDataset training;
  Problem problem;
  Limits limits;
};

Training pose_training(const Train& train, Console& console) {
  check_flags(train.problem, train.encoding.task);
  check_landmarks(train.options);
  const Share share = console.share();
  check_files(train, share.rank);
  std::optional<Model> start;
  if (train.start) start = load(*train.start);
  if (start) {
    check_has_objective(*start, "to resume with");
    check_flags(train.problem, task_of(start->problem()));
  }

  TrainingOptions encoding = train.encoding;
  encoding.threads = train.options.threads;
  DataArguments file = train.data;
  file.memory_bytes = train.limits.memory_bytes;
  EncodedDataset training =
      start ? read_training_set_again(file, encoding, *start, "--warm-start", console, share)
            : read_training_set(file, encoding, train.problem, console, share);
  Problem problem =
      choose_problem(train.problem, training, start ? &start->problem() : nullptr, console);
  console.note(fmt::format("Fitting with {}.", describe(problem)));
  Limits limits = train.limits;
  if (train.budget) limits.evaluations = parse_budget(*train.budget, training.data.total_rows());
  return {std::move(start), std::move(training), std::move(problem), limits};
}

/// A checkpoint stays only while the same command could get further with it.
void settle_checkpoint(const Checkpoint& checkpoint, StopReason stop, Console& console) {
  if (checkpoint.path.empty()) return;
  if (stop == StopReason::cancelled || stop == StopReason::time_limit) {
    console.note(fmt::format("The same command will resume from {}.", checkpoint.path));
    return;
  }
  std::error_code harmless;
  std::filesystem::remove(checkpoint_path(checkpoint, console.share().rank), harmless);
}

void run(const Train& train, Console& console) {
  Training posed;
  run_together(console.ranks(), [&] { posed = pose_training(train, console); });
  const auto& [start, training, problem, limits] = posed;

  Options options = train.options;
  options.progress = console.progress();
  options.cancel = flag_on_interrupt();
  options.communicator = console.ranks();
  if (start) options.start = &*start;
  const auto [fitted, report] =
      fit(training.data.x, training.data.targets(), problem, limits, options);
  const bool is_interrupted = report.stop_reason == StopReason::cancelled;
  if (is_interrupted && fitted.parts().is_in_kernel_space() && fitted.parts().support.empty()) {
    throw Interruption("interrupted before there was a model, so none was saved");
  }
  console.tell(report.notes, report.warnings);

  const Model model = with_schema(fitted, training.schema);
  std::filesystem::path output = train.output;
  run_together(console.ranks(), [&] {
    if (console.share().rank > 0) return;
    if (is_interrupted) output = place_for_partial_model(output);
    write_model(output, model);
  });
  settle_checkpoint(options.checkpoint, report.stop_reason, console);

  Json json = model_json(model);
  json["model"] = output.native();
  json["budget"] = or_null(limits.evaluations);
  Page::Table table = fit_table(model, limits.evaluations);
  table.rows.push_back({"saved to", output.native()});
  console.finish(std::move(json), to_text(table));
  if (is_interrupted) {
    throw Interruption(fmt::format(
        "interrupted; the best model so far is saved in {}{}", output.native(),
        output == train.output ? "" : fmt::format(", and {} is unchanged", train.output.native())));
  }
}

}  // namespace

Action train_command(Parser& command) { return make_action<Train>(command, declare, run); }

}  // namespace mercer::cli

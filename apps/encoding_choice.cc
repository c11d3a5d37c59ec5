#include "encoding_choice.h"

#include <fmt/core.h>

#include "files.h"

namespace mercer::cli {

DataArguments with_names(DataArguments data, const TrainingOptions& options) {
  std::vector<std::string>& names = data.options.names = {options.target, options.weight};
  for (const auto* more : {&options.ignore, &options.categorical, &options.numeric})
    names.insert(names.end(), more->begin(), more->end());
  return data;
}

EncodedDataset read_training_set(const DataArguments& data, const TrainingOptions& options,
                                 const ProblemRequest& problem, Console& console, Share share) {
  return read_training_set(data, options, problem, {}, console, share).first;
}

std::pair<EncodedDataset, HoldOut> read_training_set(const DataArguments& data,
                                                     TrainingOptions options,
                                                     const ProblemRequest& problem,
                                                     const HoldOutColumns& columns,
                                                     Console& console, Share share) {
  if (!columns.groups.empty()) options.ignore.push_back(columns.groups);
  if (options.task == Task::one_class && !options.target.empty()) {
    throw UsageError("--task one-class has no target; to leave a column out, pass --ignore");
  }
  const Dataset dataset = read(with_names(data, options), options.threads, console, share);
  EncodedDataset training = encode_for_problem(dataset, problem, options, share,
                                               execution_for(data, options.threads, console));
  console.tell(training.data.notes, training.data.warnings);
  HoldOut hold_out{.time_column = columns.time};
  if (!columns.groups.empty()) hold_out.groups = groups_in(dataset, training, columns.groups);
  return {std::move(training), std::move(hold_out)};
}

EncodedDataset read_training_set_again(const DataArguments& data, const TrainingOptions& options,
                                       const Model& model, std::string_view flag, Console& console,
                                       Share share) {
  const Task task = task_of(model.problem());
  if (options.task.value_or(task) != task) {
    throw UsageError(fmt::format("--task cannot change the task of the model in {}, which is {}",
                                 flag, task_name(task)));
  }
  const auto check = [&](bool idle, std::string_view other) {
    if (!idle) return;
    console.warn(fmt::format("{} has no effect: {} keeps the model's encoding.", other, flag));
  };
  check(!options.ignore.empty(), "--ignore");
  check(!options.categorical.empty(), "--categorical");
  check(!options.numeric.empty(), "--numeric");
  check(!options.not_missing.empty(), "--not-missing");
  check(!options.standardise, "--no-scale");

  EncodeOptions as_before{.purpose = EncodeOptions::Purpose::certify,
                          .weight = options.weight,
                          .zero_based = options.zero_based,
                          .threads = options.threads,
                          .one_based = options.one_based,
                          .date_order = options.date_order};
  if (!options.target.empty()) as_before.targets = {options.target};
  const Dataset dataset =
      read(as_rows_for(model, data, as_before), options.threads, console, share);
  try {
    EncodedData rows =
        encode(dataset, model, as_before, share, execution_for(data, options.threads, console));
    console.tell(rows.notes, rows.warnings);
    return {std::move(rows), model.schema(), task, model.classes()};
  } catch (const FileError& error) {
    throw FileError(
        fmt::format("{} needs data with the columns and classes that the model was trained on: {}",
                    flag, error.what()));
  }
}

}  // namespace mercer::cli

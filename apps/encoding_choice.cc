#include "encoding_choice.h"

#include <fmt/core.h>

#include "describe.h"
#include "files.h"
#include "io/text.h"
#include "problem_choice.h"

namespace mercer::cli {
namespace {

/// The task that the flags settle, whatever the target holds.
std::optional<Task> implied_task(const ProblemArguments& problem) {
  const std::optional<Loss> loss = named_loss(problem);
  if (problem.weighs_classes() || (loss && is_classification(*loss))) return Task::classify;
  if (!loss || loss == Loss(Squared{}) || loss == Loss(Absolute{})) return {};
  return Task::regress;
}

/// Whoever names a regression loss means three or more numbers as a quantity.
EncodedDataset encode_for_loss(const Dataset& dataset, TrainingOptions options,
                               const ProblemArguments& problem, Share share,
                               const Execution& execution) {
  if (!options.task) options.task = implied_task(problem);
  EncodedDataset training = encode_for_training(dataset, options, share, execution);
  const bool has_numbered_classes = training.schema.labels.empty() && training.classes.size() > 2;
  if (options.task || !named_loss(problem) || !has_numbered_classes) return training;
  options.task = Task::regress;
  return encode_for_training(dataset, options, share, execution);
}

/// `data`, whose first row is a header if it holds the name of a column that a flag asks for.
DataArguments with_names(DataArguments data, const TrainingOptions& options) {
  std::vector<std::string>& names = data.options.names = {options.target, options.weight};
  for (const auto* more : {&options.ignore, &options.categorical, &options.numeric})
    names.insert(names.end(), more->begin(), more->end());
  return data;
}

/// Centring would make counts and bits negative, and a table of kernel values meaningless.
bool needs_raw_columns(const Kernel& kernel) {
  return std::holds_alternative<ChiSquared>(kernel) ||
         std::holds_alternative<AdditiveChiSquared>(kernel) ||
         std::holds_alternative<Tanimoto>(kernel) || std::holds_alternative<Precomputed>(kernel);
}

/// Checks that the rows are a kernel matrix, and has the model refuse missing values in new ones
/// too.
void take_as_kernel_matrix(DataFormat format, EncodedDataset& training) {
  const auto refuse = [](std::string_view fault) {
    throw FileError(fmt::format(
        "--kernel precomputed needs a table with the target and a column of numbers for each row, "
        "but {}",
        fault));
  };
  const EncodedData& data = training.data;
  if (format != DataFormat::table) refuse("this is a LIBSVM file");
  for (ColumnEncoding& column : training.schema.columns) {
    if (column.kind == ColumnEncoding::Kind::category || column.holds_times()) {
      refuse(fmt::format("column {} holds {}", io::quote(column.name),
                         column.holds_times() ? "dates" : "categories"));
    }
    column.fill.reset();
  }
  if (data.gaps > 0) refuse("this one has " + io::count_of(data.gaps, "missing value"));
  if (data.total_rows() != data.x.columns()) {
    refuse(fmt::format("this one has {} for {}", io::count_of(data.x.columns(), "such column"),
                       io::count_of(data.total_rows(), "row")));
  }
}

}  // namespace

EncodedDataset read_training_set(const DataArguments& data, TrainingOptions options,
                                 const ProblemArguments& problem, Console& console, Share share) {
  if (options.task == Task::one_class && !options.target.empty()) {
    throw UsageError("one class has no target; to leave a column out, pass --ignore");
  }
  const Kernel kernel = make_kernel(problem.kernel.value_or("rbf"));
  options.raw_columns = needs_raw_columns(kernel);
  const Dataset dataset = read(with_names(data, options), options.threads, console, share);
  EncodedDataset training = encode_for_loss(dataset, options, problem, share,
                                            execution_for(data, options.threads, console));
  if (options.raw_columns && options.standardise && training.task == Task::regress)
    training.data.notes.emplace_back("Standardised the target, but for this kernel no column.");
  console.tell(training.data.notes, training.data.warnings);
  if (std::holds_alternative<Precomputed>(kernel))
    take_as_kernel_matrix(dataset.format(), training);
  return training;
}

EncodedDataset read_training_set_again(const DataArguments& data, const TrainingOptions& options,
                                       const Model& model, Console& console, Share share) {
  const Task task = task_of(model.problem());
  if (options.task.value_or(task) != task) {
    throw UsageError(fmt::format(
        "--task cannot change that of the model to go on from, which is {}", task_name(task)));
  }
  const auto check = [&](bool idle, std::string_view flag) {
    if (!idle) return;
    console.warn(fmt::format("{} has no effect: --warm-start keeps the model's encoding.", flag));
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
        fmt::format("--warm-start needs the data that the model was trained on: {}", error.what()));
  }
}

}  // namespace mercer::cli

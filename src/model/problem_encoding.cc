// Encoding a table to suit the loss and the kernel that are to be fitted to it.
#include <fmt/core.h>
#include <mercer/errors.h>
#include <mercer/posing.h>
#include <mercer/text.h>

#include "kernels/rules.h"

namespace mercer {
namespace {

/// The task that the request settles, whatever the target holds.
std::optional<Task> implied_task(const ProblemRequest& request) {
  const std::optional<Loss> loss = named_loss(request);
  if (request.weighs_classes() || (loss && is_classification(*loss))) return Task::classify;
  if (!loss || loss == Loss(Squared{}) || loss == Loss(Absolute{})) return {};
  return Task::regress;
}

/// Whoever names a regression loss means three or more numbers as a quantity.
EncodedDataset encode_for_loss(const Dataset& dataset, TrainingOptions options,
                               const ProblemRequest& request, Share share,
                               const Execution& execution) {
  if (!options.task) options.task = implied_task(request);
  EncodedDataset training = encode_for_training(dataset, options, share, execution);
  const bool has_numbered_classes = training.schema.labels.empty() && training.classes.size() > 2;
  if (options.task || !named_loss(request) || !has_numbered_classes) return training;
  options.task = Task::regress;
  return encode_for_training(dataset, options, share, execution);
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

EncodedDataset encode_for_problem(const Dataset& data, const ProblemRequest& request,
                                  TrainingOptions options, Share share,
                                  const Execution& execution) {
  const Kernel kernel = request.kernel ? make_kernel(*request.kernel) : Problem().kernel;
  const bool is_raw = kernel_rules(kernel).needs_raw_columns;
  options.raw_columns |= is_raw;
  options.takes_sequences = row_form(kernel) == RowForm::text;
  EncodedDataset training = encode_for_loss(data, options, request, share, execution);
  if (is_raw && options.standardise && training.task == Task::regress)
    training.data.notes.emplace_back("Standardised the target, but for this kernel no column.");
  if (std::holds_alternative<Precomputed>(kernel)) take_as_kernel_matrix(data.format(), training);
  return training;
}

}  // namespace mercer

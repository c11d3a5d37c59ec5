/// From flags and a file to the rows to fit.
#pragma once

#include <mercer/mercer.h>

#include "arguments.h"
#include "console.h"

namespace mercer::cli {

/// `data`, whose first row is a header if it holds the name of a column that a flag asks for.
[[nodiscard]] DataArguments with_names(DataArguments data, const TrainingOptions& options);

/// Each tells the console how the file was understood, and keeps none of its text in memory.
[[nodiscard]] EncodedDataset read_training_set(const DataArguments& data,
                                               const TrainingOptions& options,
                                               const ProblemRequest& problem, Console& console,
                                               Share share = {});
struct HoldOutColumns {
  std::string groups;
  std::string time;
};
/// The same, without the groups' column among the features.
[[nodiscard]] std::pair<EncodedDataset, HoldOut> read_training_set(
    const DataArguments& data, TrainingOptions options, const ProblemRequest& problem,
    const HoldOutColumns& columns, Console& console, Share share = {});
/// Encodes the rows as those of `model` were. `flag` is the one that named the model.
[[nodiscard]] EncodedDataset read_training_set_again(const DataArguments& data,
                                                     const TrainingOptions& options,
                                                     const Model& model, std::string_view flag,
                                                     Console& console, Share share = {});

}  // namespace mercer::cli

/// The commands, one file each.
#pragma once

#include <array>
#include <memory>

#include "arguments.h"
#include "flags.h"

namespace mercer::cli {

/// Declares a command's flags, and returns what runs it with their values.
template <class Values>
Action make_action(Parser& command, void (*declare)(Parser&, Values&),
                   void (*run)(const Values&, Console&)) {
  const auto values = std::make_shared<Values>();
  declare(command, *values);
  return [values, run](Console& console) { run(*values, console); };
}

Action auto_command(Parser& command);
Action train_command(Parser& command);
Action predict_command(Parser& command);
Action certify_command(Parser& command);
Action cache_command(Parser& command);
Action compress_command(Parser& command);
Action export_command(Parser& command);
Action inspect_command(Parser& command);
Action tune_command(Parser& command);
Action frontier_command(Parser& command);
Action lab_command(Parser& command);

struct Command {
  const char* name;
  const char* summary;
  Action (*declare)(Parser&);
};

inline constexpr auto commands = std::to_array<Command>({
    {"auto", "Learn the most accurate model of a table", auto_command},
    {"train", "Fit a model to data and save it", train_command},
    {"predict", "Predict rows, and score them if they have the target", predict_command},
    {"certify", "Bound how far a model is from the best possible fit", certify_command},
    {"cache", "Save a text file in a form that is quick to read", cache_command},
    {"compress", "Save a model with fewer support vectors", compress_command},
    {"export", "Write a model as ONNX, or for LIBSVM", export_command},
    {"inspect", "Describe a model, or data and its kernel", inspect_command},
    {"tune", "Choose gamma and C, and save that model", tune_command},
    {"frontier", "Plot error against budget and rank, and recommend each", frontier_command},
    {"lab", "Test learners against proven lower bounds", lab_command},
});

}  // namespace mercer::cli

#include <fmt/core.h>

#include "interrupt.h"
#include "libsvm/library.h"
#include "libsvm/programs.h"
#include "libsvm/settings.h"
#include "outputs.h"

namespace mercer::cli::libsvm {
namespace {

std::filesystem::path model_path(const std::vector<std::filesystem::path>& files) {
  if (files.size() == 1 && files[0] == "-") {
    throw UsageError("with data on standard input, the model needs a name");
  }
  if (files.size() == 1) return files[0].filename() += ".model";
  if (files[1] == "-") throw UsageError("a model is saved to a file, not to standard output");
  return files[1];
}

void print_scores(const tools::Scores& scores, const tools::Settings& settings) {
  print(settings.regresses()
            ? fmt::format("Cross Validation Mean squared error = {:g}\n"
                          "Cross Validation Squared correlation coefficient = {:g}\n",
                          scores.mean_squared_error, scores.squared_correlation)
            : fmt::format("Cross Validation Accuracy = {:g}%\n", scores.percent_right));
}

}  // namespace

void svm_train(Words& words) {
  Settings settings = parse_settings(words);
  const std::vector<std::filesystem::path> files = words.files({"data"}, 1);
  const std::filesystem::path output = settings.folds ? "" : model_path(files);
  if (!settings.folds) check_output(output, {files[0]}, io::FileKind::model);
  Console console(false, settings.quiet);
  console.tell({}, describe_idle_flags(settings));
  settings.options.progress = console.progress();

  const Dataset data = read_rows(files[0], settings.reading, console);
  const tools::Listener listener = listener_for(console, !settings.quiet);
  if (settings.folds) {
    return print_scores(tools::cross_validate(data, settings, *settings.folds, listener), settings);
  }
  write_output(output, tools::train(data, settings, listener));
}

}  // namespace mercer::cli::libsvm

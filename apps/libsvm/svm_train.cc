#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "interrupt.h"
#include "io/numbers.h"
#include "libsvm/folds.h"
#include "libsvm/machine.h"
#include "libsvm/programs.h"
#include "libsvm/scores.h"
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

void warn_of_labels(const std::vector<double>& labels, const Settings& settings, Console& console) {
  for (const auto& [label, weight] : settings.class_weights) {
    if (settings.type != SvmType::c_svc || std::ranges::count(labels, label) > 0) continue;
    console.warn(
        fmt::format("-w{} has no effect: no row has that label.", io::format_number(label)));
  }
  if (const auto odd = std::ranges::find_if_not(labels, io::is_libsvm_label); odd != labels.end()) {
    console.warn(fmt::format(
        "The label {} is not a 32-bit integer. It stays a class of its own, but LIBSVM's programs "
        "cannot open such a model. For regression, use -s 3.",
        io::format_number(*odd)));
  }
}

/// Each row's prediction, by a model of the other folds.
std::vector<double> predict_held_out(const LibsvmRows& rows, const Folds& folds, Settings settings,
                                     Console& console) {
  settings.options.probabilities &= settings.classifies();  // They change no other prediction.
  const Execution execution{.threads = settings.options.threads, .progress = console.progress()};
  std::vector<double> predictions(rows.rows());
  std::set<std::string> warnings;
  for (const std::vector<Index>& held_out : folds) {
    if (held_out.empty()) continue;
    std::vector<Index> others;
    for (const std::vector<Index>& fold : folds) {
      if (&fold != &held_out) others.insert(others.end(), fold.begin(), fold.end());
    }
    if (others.empty()) {
      rows.origin.fail("there are too few rows of each label to leave any out of a fit");
    }
    const Trained trained = train_on(select_rows(rows, others), settings);
    if (!settings.quiet) print(trained.log);
    // Each only once: grid.py never reads standard error, so a flood there would block.
    for (const std::string& warning : trained.warnings) {
      if (warnings.insert(warning).second) console.warn(warning);
    }
    const Predictions own = predict_with(trained.file, select_rows(rows, held_out),
                                         settings.options.probabilities, execution);
    for (std::size_t k = 0; k < held_out.size(); ++k) predictions[held_out[k]] = own.values[k];
  }
  return predictions;
}

void cross_validate(const LibsvmRows& rows, Index count, const Settings& settings,
                    Console& console) {
  if (count > rows.rows()) {
    console.warn("There are more folds than rows, so each row is a fold of its own.");
    count = rows.rows();
  }
  const Folds folds = deal_folds(rows, count, settings.classifies() && count < rows.rows());
  const Scores scores = compare(predict_held_out(rows, folds, settings, console), rows.labels);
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
  if (!settings.folds) check_output(output, {files[0]}, OutputKind::model);
  Console console(false, settings.quiet);
  console.tell({}, describe_idle_flags(settings));
  settings.options.progress = console.progress();

  const auto rows = read_rows(files[0], settings.reading, console);
  if (rows->labels.empty() && (settings.type != SvmType::one_class || settings.folds)) {
    rows->origin.fail("the lines have no labels");
  }
  if (settings.classifies()) warn_of_labels(class_labels(*rows), settings, console);
  if (settings.kernel_parameters.gamma == 0 && rows->largest_index > 0) {
    settings.kernel_parameters.gamma = 1 / static_cast<double>(rows->largest_index);
  }

  if (settings.folds) return cross_validate(*rows, *settings.folds, settings, console);
  const Trained trained = train_on(*rows, settings);
  if (!settings.quiet) print(trained.log);
  console.tell({}, trained.warnings);
  write_output(output, io::format_libsvm_file(trained.file));
}

}  // namespace mercer::cli::libsvm

#include <fmt/core.h>

#include "interrupt.h"
#include "io/numbers.h"
#include "io/text.h"
#include "libsvm/fit_log.h"
#include "libsvm/machine.h"
#include "libsvm/programs.h"
#include "libsvm/scores.h"
#include "model/model_file.h"
#include "outputs.h"

namespace mercer::cli::libsvm {

const std::string_view predict_usage = R"(Usage: svm-predict [options] DATA MODEL OUTPUT

Writes a LIBSVM model's prediction for each row, and scores them. DATA may be
compressed, or - for standard input. OUTPUT may be - for standard output.

  -b 0|1           Whether to write probabilities too (0)
  -q               Print only warnings and errors
  --threads T      Threads (all the cores)
  --max-data SIZE  The most data to accept (8G)
)";

namespace {

struct PredictFlags {
  bool probabilities = false;
  bool quiet = false;
  int threads = 0;
  ReadOptions reading;
};

PredictFlags parse_predict_flags(Words& words) {
  PredictFlags flags;
  while (words.next_flag()) {
    if (words.flag() == "-b") {
      flags.probabilities = words.value(zero_or_one);
    } else if (words.flag() == "-q") {
      flags.quiet = true;
    } else if (words.flag() == "--threads") {
      flags.threads = words.value(whole<int, 0>);
    } else if (words.flag() == "--max-data") {
      flags.reading.max_bytes = words.value(parse_bytes);
    } else {
      words.refuse_flag();
    }
  }
  return flags;
}

io::LibsvmFile read_model(const std::filesystem::path& path) {
  const std::string bytes = io::read_model_bytes(path);
  if (io::is_libsvm_file(bytes)) return io::parse_libsvm_file(bytes, io::printable(path.native()));
  throw FileError(fmt::format(
      "{}: this is not a LIBSVM model. The files go in the order DATA MODEL OUTPUT, and a model of "
      "Mercer's own is for mercer predict",
      path.native()));
}

bool is_regression(const io::LibsvmFile& file) {
  return !file.classifies() && file.type != SvmType::one_class;
}

std::string format_predictions(const io::LibsvmFile& file, const Predictions& predictions) {
  std::string text;
  const std::size_t width = predictions.probabilities.size() / predictions.values.size();
  if (width > 0) {
    text = file.classifies() ? "labels" : "label normal outlier";
    for (const double label : file.labels) text += " " + io::format_number(label);
    text += '\n';
  }
  auto probability = predictions.probabilities.begin();
  for (const double value : predictions.values) {
    text += is_regression(file) ? fmt::format("{:.17g}", value) : io::format_number(value);
    for (std::size_t k = 0; k < width; ++k) text += fmt::format(" {:g}", *probability++);
    text += '\n';
  }
  return text;
}

std::string format_scores(const io::LibsvmFile& file, const std::vector<double>& predictions,
                          const std::vector<double>& targets) {
  if (targets.empty()) return "";
  const Scores scores = compare(predictions, targets);
  return is_regression(file) ? fmt::format(
                                   "Mean squared error = {:g} (regression)\n"
                                   "Squared correlation coefficient = {:g} (regression)\n",
                                   scores.mean_squared_error, scores.squared_correlation)
                             : fmt::format("Accuracy = {:g}% ({}/{}) (classification)\n",
                                           scores.percent_right, scores.right, targets.size());
}

std::string remark_on_probabilities(const Calibration& calibration, bool are_wanted) {
  if (calibration == Calibration{}) return "";
  if (!are_wanted) return "Model supports probability estimates, but disabled in prediction.\n";
  if (calibration.laplace_scales.empty()) return "";
  return fmt::format("{}{:g}\n", laplace_lines, calibration.laplace_scales[0]);
}

}  // namespace

void svm_predict(Words& words) {
  const PredictFlags flags = parse_predict_flags(words);
  const std::vector<std::filesystem::path> files = words.files({"data", "model", "output"});
  const std::filesystem::path &data = files[0], &model = files[1], &output = files[2];
  if (output != "-") check_output(output, {data, model});
  const Console console(false, flags.quiet);

  const io::LibsvmFile file = read_model(model);
  if (flags.probabilities && file.calibration == Calibration{} && file.class_count() > 1) {
    throw FileError(model.native() + ": the model has no probabilities; train it with -b 1");
  }
  const auto rows = read_rows(data, flags.reading, console);
  const Predictions predictions =
      predict_with(file, *rows, flags.probabilities && !is_regression(file),
                   {.threads = flags.threads, .progress = console.progress()});

  const std::string text = format_predictions(file, predictions);
  if (output == "-") {
    print(text);
  } else {
    write_output(output, text);
  }
  if (flags.quiet) return;
  print(remark_on_probabilities(file.calibration, flags.probabilities) +
        format_scores(file, predictions.values, rows->labels));
}

}  // namespace mercer::cli::libsvm

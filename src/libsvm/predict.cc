// What svm-predict does.
#include <fmt/core.h>
#include <mercer/errors.h>
#include <mercer/text.h>

#include "libsvm/fit_log.h"
#include "libsvm/machine.h"
#include "libsvm/scores.h"
#include "model/model_file.h"

namespace mercer::libsvm {
namespace {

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
    for (const double label : file.labels) text.append(" ").append(io::format_number(label));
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

Predictor::Predictor(const std::filesystem::path& model, bool probabilities)
    : file_(std::make_shared<const io::LibsvmFile>(read_model(model))),
      probabilities_(probabilities) {
  if (probabilities && file_->calibration == Calibration{} && file_->class_count() > 1) {
    throw FileError(model.native() + ": the model has no probabilities; train it with -b 1");
  }
}

Predictor::Output Predictor::predict(const Dataset& data, const Execution& execution) const {
  const LibsvmRows& rows = rows_of(data);
  const Predictions made =
      predict_with(*file_, rows, probabilities_ && !is_regression(*file_), execution);
  return {format_predictions(*file_, made),
          remark_on_probabilities(file_->calibration, probabilities_) +
              format_scores(*file_, made.values, rows.labels)};
}

}  // namespace mercer::libsvm

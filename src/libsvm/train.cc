// What svm-train does.
#include <fmt/core.h>
#include <mercer/text.h>

#include <algorithm>
#include <set>
#include <stdexcept>

#include "libsvm/folds.h"
#include "libsvm/machine.h"
#include "libsvm/scores.h"
#include "model/libsvm_names.h"

namespace mercer::libsvm {
namespace {

void warn_of_labels(const std::vector<double>& labels, const Settings& settings,
                    const Listener& listener) {
  for (const auto& [label, weight] : settings.class_weights) {
    if (settings.type != SvmType::c_svc || std::ranges::count(labels, label) > 0) continue;
    listener.warn(
        fmt::format("-w{} has no effect: no row has that label.", io::format_number(label)));
  }
  if (const auto odd = std::ranges::find_if_not(labels, io::is_libsvm_label); odd != labels.end()) {
    listener.warn(fmt::format(
        "The label {} is not a 32-bit integer. It stays a class of its own, but LIBSVM's programs "
        "cannot open such a model. For regression, use -s 3.",
        io::format_number(*odd)));
  }
}

/// Each row's prediction, by a model of the other folds.
std::vector<double> predict_held_out(const LibsvmRows& rows, const Folds& folds, Settings settings,
                                     const Listener& listener) {
  settings.options.probabilities &= settings.classifies();  // They change no other prediction.
  const Execution execution{.threads = settings.options.threads,
                            .cancel = settings.options.cancel,
                            .progress = settings.options.progress};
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
    listener.print(trained.log);
    // Each only once: grid.py never reads standard error, so a flood there would block.
    for (const std::string& warning : trained.warnings) {
      if (warnings.insert(warning).second) listener.warn(warning);
    }
    const Predictions own = predict_with(trained.file, select_rows(rows, held_out),
                                         settings.options.probabilities, execution);
    for (std::size_t k = 0; k < held_out.size(); ++k) predictions[held_out[k]] = own.values[k];
  }
  return predictions;
}

/// Checks the labels, and finds the default γ.
Settings suited_to(const LibsvmRows& rows, Settings settings, bool is_scored,
                   const Listener& listener) {
  if (rows.labels.empty() && (settings.type != SvmType::one_class || is_scored)) {
    rows.origin.fail("the lines have no labels");
  }
  if (settings.classifies()) warn_of_labels(class_labels(rows), settings, listener);
  if (settings.kernel_parameters.gamma == 0 && rows.largest_index > 0) {
    settings.kernel_parameters.gamma = 1 / static_cast<double>(rows.largest_index);
  }
  return settings;
}

}  // namespace

std::string_view kernel_name(KernelType kernel) {
  return io::libsvm_kernels.at(static_cast<std::size_t>(kernel)).name;
}

std::string train(const Dataset& data, const Settings& settings, const Listener& listener) {
  const LibsvmRows& rows = rows_of(data);
  const Trained trained = train_on(rows, suited_to(rows, settings, false, listener));
  listener.print(trained.log);
  for (const std::string& warning : trained.warnings) listener.warn(warning);
  return io::format_libsvm_file(trained.file);
}

Scores cross_validate(const Dataset& data, const Settings& settings, Index folds,
                      const Listener& listener) {
  if (folds < 2)
    throw std::invalid_argument(fmt::format("there must be at least 2 folds, not {}", folds));
  const LibsvmRows& rows = rows_of(data);
  const Settings suited = suited_to(rows, settings, true, listener);
  if (folds > rows.rows()) {
    listener.warn("There are more folds than rows, so each row is a fold of its own.");
    folds = rows.rows();
  }
  const Folds dealt = deal_folds(rows, folds, settings.classifies() && folds < rows.rows());
  return compare(predict_held_out(rows, dealt, suited, listener), rows.labels);
}

}  // namespace mercer::libsvm

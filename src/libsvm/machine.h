/// From LIBSVM's rows to its model and on to predictions, by way of `fit` and Model.
#pragma once

#include <mercer/libsvm_programs.h>

#include <string>
#include <vector>

#include "libsvm/rows.h"
#include "model/libsvm_file.h"

namespace mercer::libsvm {

struct Trained {
  io::LibsvmFile file;
  std::string log;  ///< LIBSVM's lines about the fit.
  std::vector<std::string> warnings;
};

/// A classifier of rows that all have one label gives that label to every row.
[[nodiscard]] Trained train_on(const LibsvmRows& rows, const Settings& settings);

struct Predictions {
  std::vector<double> values{};
  /// If asked for, row-major: for the file's labels in order, or for normal and outlier.
  std::vector<double> probabilities{};
};

/// With probabilities, a classifier predicts the most probable class, and not by votes.
[[nodiscard]] Predictions predict_with(const io::LibsvmFile& file, const LibsvmRows& rows,
                                       bool probabilities, const Execution& execution);

}  // namespace mercer::libsvm

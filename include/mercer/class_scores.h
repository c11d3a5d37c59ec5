/// What held-out rows say of a classifier beyond its share of mistakes.
#pragma once

#include <optional>

namespace mercer {

/// All are empty for a regression, and for more than ten classes. Row weights count in them, and
/// class weights do not.
struct ClassScores {
  /// The area under the ROC curve of each class pair's output, averaged over the pairs. That of
  /// any constant is 1/2.
  std::optional<double> auc{};
  /// Of the logistic loss's own probabilities. With any other loss, each fifth of the rows is
  /// scored by Platt's sigmoids from the other four.
  std::optional<double> log_loss{};
  std::optional<double> constant_log_loss{};  ///< That of the classes' shares of those rows.
};

}  // namespace mercer

/// What held-out rows are judged by, and which rows those are.
#pragma once

#include <mercer/encoding.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace mercer {

enum class Scoring {
  usual,  ///< Accuracy for classes, and for numbers the error that suits the loss.
  accuracy,
  balanced_accuracy,  ///< The mean of the classes' own accuracies.
  roc_auc,            ///< The mean over the pairs of classes.
  log_loss,
  squared_error,
  absolute_error,
  /// Of ridge regression as a Gaussian process with the likeliest amplitude, as a logarithm, for
  /// each row. It holds no row out, and only a Search takes it.
  marginal_likelihood,
};

/// By scikit-learn's name, such as "neg_mean_absolute_error", or a short one, such as "mae".
/// Throws std::invalid_argument.
[[nodiscard]] Scoring parse_scoring(std::string_view text);
/// Throws std::invalid_argument if it is for the other kind of target.
void check_scoring(Scoring scoring, bool classifies);

/// With neither, rows are held out at random, from each class in proportion. Give at most one.
struct HoldOut {
  /// A number for each row. Those with the same are held out together.
  std::vector<Index> groups{};
  /// A column of the schema that has numbers or dates. The rows with the highest are held out.
  std::string time_column{};
};

/// `HoldOut::groups`, from a column of the `data` that `training` was encoded from.
[[nodiscard]] std::vector<Index> groups_in(const Dataset& data, const EncodedDataset& training,
                                           const std::string& column);

/// Row numbers. A training row that is listed twice counts twice.
struct Fold {
  std::vector<Index> training{};
  std::vector<Index> held_out{};
};

/// Up to `count` folds for a Search, or none if `hold_out` is empty. Groups are dealt out so that
/// the folds have about as many rows. By time, the rows are cut into count + 1 periods, and each
/// period but the first is predicted from all the earlier ones. Throws std::invalid_argument.
[[nodiscard]] std::vector<Fold> folds_for(const EncodedDataset& training, const HoldOut& hold_out,
                                          Index count, std::uint64_t seed);

}  // namespace mercer

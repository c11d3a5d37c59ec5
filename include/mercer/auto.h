/// From a table to a model in one call. It learns the kernel, fits ridge regression with it, and
/// finds out on held-out rows how good that is and why.
#pragma once

#include <mercer/class_scores.h>
#include <mercer/encoding.h>
#include <mercer/model.h>
#include <mercer/options.h>
#include <mercer/page.h>
#include <mercer/scoring.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace mercer {

struct AutoOptions {
  /// What the model aims for. Balanced accuracy gives each class the same weight, and the absolute
  /// error takes the absolute loss. The usual model serves all the others.
  Scoring scoring = Scoring::usual;
  HoldOut hold_out{};
  std::uint64_t seed = 0;
};

/// The mean prediction if every row had each value of one column in turn.
struct Effect {
  Index column = 0;  ///< In the schema, or else a feature.
  /// Numbers in the column's own units, or places among its categories.
  std::vector<double> values{};
  /// The first target in its own units, or the probability of the last class.
  std::vector<double> means{};
};

/// All of it is from held-out rows, and from models that saw none of them.
struct Appraisal {
  /// In the target's own units. Each is empty if under 50 rows were scored.
  std::optional<Validation> model{};
  std::optional<Validation> constant{};
  std::optional<Validation> linear{};  ///< Ridge regression on the encoded columns.
  ClassScores class_scores{};
  std::vector<Effect> effects{};  ///< Of the most important columns, the first first.
  /// For some of the rows: the first target and its prediction, in their own units. Or 1 if the row
  /// has the class and 0 if not, and its probability: the later of two classes, or else the
  /// likeliest.
  std::vector<double> truths{};
  std::vector<double> predictions{};
};

struct AutoFit {
  Model model;  ///< It has the schema, an Insight, and the error in its report's `validation`.
  Appraisal appraisal;
};

/// The limits cover all of it. A rank is the model's.
///
/// Cost    With no limit, a few seconds to learn the kernel, and then about in proportion
///         to the rows.
/// Throws  As `fit` and `learn_kernel` do, and Cancelled.
[[nodiscard]] AutoFit fit_auto(const EncodedDataset& training, const AutoOptions& options = {},
                               const Limits& limits = {}, const Execution& execution = {});

/// As `encode_for_training`, for a table that has only the features. Targets that are numbers are
/// standardised, all by one centre and scale. A last row of totals is left out with its targets.
[[nodiscard]] EncodedDataset encode_with_targets(const Dataset& data, const Targets& y,
                                                 bool classifies, TrainingOptions options = {});

[[nodiscard]] Page to_page(const AutoFit& result);

}  // namespace mercer

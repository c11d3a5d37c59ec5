/// Scoring a fold's outputs, and telling whether one setting is clearly behind another.
#pragma once

#include <mercer/tune.h>

#include "training/examples.h"

namespace mercer::tuning {

struct FoldScore {
  double score = 0;                  ///< NaN if there is none.
  std::vector<float> errors{};       ///< Each row's own, times its share of the fold's weight.
  std::vector<float> own_outputs{};  ///< A classifier's `own_pair_outputs`.
  std::vector<float> outputs{};      ///< All of them, if the set `has_class_scores`.
};

[[nodiscard]] inline Scoring scoring_of(const Search& search) {
  return search.log_loss ? Scoring::log_loss : search.scoring;
}

/// What a regression is scored by.
[[nodiscard]] Loss scored_loss(const Problem& problem, Scoring scoring);

/// Throws std::invalid_argument if the search's score cannot serve the set.
void check_score(const TrainingSet& set, const Search& search);

[[nodiscard]] std::string score_name(const Rows& set, const Search& search);

/// With the caller's scorer, the errors are still those behind the default score.
[[nodiscard]] FoldScore score_fold(const TrainingSet& set, const Sample& held_out,
                                   std::span<const double> outputs, const Search& search);

/// The highest mean score that one prediction for all the folds' rows can have.
[[nodiscard]] double constant_score(const TrainingSet& set, std::span<const Sample> folds,
                                    const Search& search);

/// Whether `own` scores lower on each fold, and its rows' errors are higher by over 2.5 standard
/// errors of the paired differences. `other` must have at least those folds.
[[nodiscard]] bool is_clearly_behind(std::span<const FoldScore> own,
                                     std::span<const FoldScore> other);

}  // namespace mercer::tuning

/// The searches that follow ridge's whole path at each gamma: for an alpha for each target, and by
/// the marginal likelihood.
#pragma once

#include "tune/grid.h"

namespace mercer::tuning {

[[nodiscard]] inline bool follows_paths(const Search& search) {
  return search.alpha_per_target || search.scoring == Scoring::marginal_likelihood;
}

struct PathFindings {
  /// With an alpha for each target, each gamma has a further trial, without a C, in which they have
  /// theirs.
  std::vector<Trial> trials{};
  std::optional<Index> best{};
  std::vector<double> alphas{};  ///< Of each target, in the best trial.
  Index folds = 0;
  bool leaves_one_out = false;
  StopReason stop = StopReason::converged;
};

/// Throws std::invalid_argument unless the set and the search suit it, and Cancelled.
[[nodiscard]] PathFindings search_paths(const TrainingSet& set, const Search& search,
                                        const SearchGrid& grid, const Limits& limits,
                                        const Options& options, Meter& meter);

}  // namespace mercer::tuning

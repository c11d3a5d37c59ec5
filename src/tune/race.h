/// The search on one sample: which settings meet which folds, and in what order.
///
/// It takes one gamma at a time, as that is what the folds share. The first two folds go up the
/// path of C. The settings that are not then clearly behind meet two more folds, then four, and so
/// on. From its first gamma it walks both ways, until whole paths are behind and falling further.
///
/// On a large sample the first folds are enough to choose by, and only the winner meets the rest.
/// If it also has a smaller sample's choice to start from, it stops wherever the score stops
/// rising.
#pragma once

#include <map>

#include "tune/scoring.h"
#include "tune/trainer.h"

namespace mercer::tuning {

struct Review {
  std::optional<double> constant_score{};
  ClassScores class_scores{};
  Calibration calibration{};  ///< A classifier's sigmoids.
};

class Race {
 public:
  /// It adds to `trials`.
  Race(Trainer& trainer, const Bench& bench, const Search& search, std::vector<Trial>& trials)
      : trainer_(trainer), bench_(bench), search_(search), trials_(trials) {}

  /// With the best setting of a smaller sample, it keeps near that. Throws Interrupted, and `best`
  /// is then that of the paths that were finished.
  void run(const SearchGrid& grid, const std::optional<Setting>& earlier);

  /// A place in the trials.
  [[nodiscard]] std::optional<Index> best() const {
    return leader_ && std::ssize(leader_->folds) == trainer_.folds() ? std::optional(leader_->trial)
                                                                     : std::nullopt;
  }
  /// What that trial's held-out rows say beyond its score. There must be such a trial.
  [[nodiscard]] Review review() const;

 private:
  struct Runner {
    Index trial;
    std::vector<FoldScore> folds{};
    double steps_per_row = 0;
  };
  struct PathResult {
    double best_opening;  ///< The best score on the first folds.
    bool is_behind;       ///< No setting was completed or, when climbing, took the lead.
  };
  using Costs = std::span<const std::optional<double>>;

  [[nodiscard]] Index opening_folds() const;
  [[nodiscard]] Index deciding_folds() const;
  void walk(const SearchGrid& grid, const std::optional<Setting>& earlier, Index folds);
  PathResult run_path(std::optional<double> gamma, Costs costs);
  void refine(const SearchGrid& grid);
  /// Returns whether it has a score.
  bool advance(Runner& runner, Index folds);
  [[nodiscard]] bool is_past_hope(std::span<const Runner> path, Index steps_left) const;
  void drop_stragglers(std::vector<Runner>& runners, Index folds) const;
  [[nodiscard]] const Runner& front(std::span<const Runner> runners, Index folds) const;

  Trainer& trainer_;
  Bench bench_;
  const Search& search_;
  std::vector<Trial>& trials_;
  Index deciding_ = 0;  ///< The folds that settings race on.
  bool is_climbing_ = false;
  std::map<double, double> best_openings_;  ///< Of each gamma's path.
  std::vector<FoldScore> latest_;           ///< Of each fold, on this path.
  std::optional<Runner> leader_;            ///< The best that has met all the deciding folds.
};

}  // namespace mercer::tuning

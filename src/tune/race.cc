#include "tune/race.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include "tune/class_scores.h"
#include "tune/fold_probabilities.h"

namespace mercer::tuning {
namespace {

double mean_of_first(std::span<const FoldScore> folds, Index count) {
  double sum = 0;
  for (const FoldScore& fold : folds.first(count)) sum += fold.score;
  return sum / static_cast<double>(count);
}

/// Of equals, the smoother. Sums of the same scores in another order are equal too.
bool is_better(const Trial& a, const Trial& b) {
  const double lead = a.score() - b.score();
  if (std::abs(lead) > 1e-14 * std::abs(b.score())) return lead > 0;
  return std::tie(a.c, a.gamma) < std::tie(b.c, b.gamma);
}

}  // namespace

void Race::run(const SearchGrid& grid, const std::optional<Setting>& earlier) {
  walk(grid, earlier, deciding_folds());
  if (!leader_ || deciding_ == trainer_.folds()) return;
  trainer_.set_gamma(trials_[leader_->trial].gamma);
  if (advance(*leader_, trainer_.folds())) return;
  // Where one setting fails on a later fold, so may others.
  leader_.reset();
  walk(grid, earlier, trainer_.folds());
}

void Race::walk(const SearchGrid& grid, const std::optional<Setting>& earlier, Index folds) {
  const Axis& gammas = grid.gammas();
  // From a step below the best so far.
  const auto costs = [&] {
    if (!earlier) return Costs(grid.costs().values);
    const std::optional<double> c =
        is_climbing_ && leader_ ? trials_[leader_->trial].c : earlier->c;
    return Costs(grid.costs().values).subspan(std::max<Index>(0, grid.costs().nearest(c) - 1));
  };
  deciding_ = folds;
  is_climbing_ = earlier && deciding_ < trainer_.folds();
  // More rows favour a narrower kernel.
  const Index first =
      earlier ? std::min(gammas.nearest(earlier->gamma) + (is_climbing_ ? 1 : 0), gammas.size() - 1)
              : gammas.usual;
  const int patience = earlier ? 1 : 2;
  bench_.meter.set_stage("tuning");
  double paths = 1;
  const PathResult start = run_path(gammas.values[first], costs());
  // Narrow kernels are solved soonest, and give the slow, wide ones a score to beat. A climb has
  // one already, and goes only the way in which it rises.
  const Index forward = is_climbing_ ? -1 : 1;
  for (const Index step : {forward, -forward}) {
    if (is_climbing_ && leader_ && trials_[leader_->trial].gamma != gammas.values[first]) break;
    PathResult last = start;
    int misses = 0;
    for (Index k = first + step; k >= 0 && k < gammas.size() && misses < patience; k += step) {
      bench_.meter.set_progress(paths++ / static_cast<double>(grid.most_kernels()));
      const PathResult path = run_path(gammas.values[k], costs());
      const bool is_miss =
          path.is_behind && (is_climbing_ || path.best_opening <= last.best_opening);
      misses = search_.prune && leader_ && is_miss ? misses + 1 : 0;
      last = path;
    }
  }
  if (gammas.is_automatic && leader_) refine(grid);
}

/// A race that a limit may end needs a complete leader at all times.
Index Race::deciding_folds() const {
  const TrainingSet& set = bench_.set;
  const Index all = trainer_.folds();
  if (!search_.prune || !search_.folds.empty() || bench_.meter.is_limited()) return all;
  const Index rows = std::ssize(bench_.sample.rows);
  std::vector<Index> sizes(set.classifies() ? set.class_count() : 1);
  for (const Index row : bench_.sample.rows) ++sizes[set.classifies() ? set.class_of(row) : 0];
  // Held-out rows that are enough to choose by, or to start the next sample from; and of each
  // class.
  const Index enough = rows == std::ssize(set.weighted_rows()) ? 8000 : 2500;
  constexpr Index enough_of_a_class = 200;
  Index folds = opening_folds();
  while (folds < all &&
         (folds * rows < all * enough || folds * std::ranges::min(sizes) < all * enough_of_a_class))
    folds *= 2;
  return std::min(folds, all);
}

Review Race::review() const {
  const TrainingSet& set = bench_.set;
  const std::span<const FoldScore> scores = leader_.value().folds;
  std::vector<Sample> folds;
  folds.reserve(trainer_.folds());
  for (Index fold = 0; fold < trainer_.folds(); ++fold) folds.push_back(trainer_.held_out(fold));
  Review review;
  if (!search_.scorer) review.constant_score = constant_score(set, folds, search_);
  if (!set.classifies()) return review;

  HeldOutSigmoids sigmoids(set);
  std::vector<double> outputs;
  for (Index fold = 0; fold < std::ssize(folds); ++fold) {
    for (Index k = 0; k < std::ssize(folds[fold].rows); ++k) {
      sigmoids.add(folds[fold], scores[fold].own_outputs, k);
    }
    outputs.insert(outputs.end(), scores[fold].outputs.begin(), scores[fold].outputs.end());
  }
  review.calibration = sigmoids.fit();
  if (has_class_scores(set)) review.class_scores = class_scores(set, folds, outputs);
  if (scoring_of(search_) ==
      Scoring::log_loss) {  // Two estimates of one figure would only confuse.
    review.class_scores.log_loss = -trials_[leader_->trial].score();
    review.class_scores.constant_log_loss = -review.constant_score.value_or(0);
  }
  return review;
}

/// Two folds speak for the rest, unless some train on far more rows than others, as in a time
/// series.
Index Race::opening_folds() const {
  constexpr Index usual = 2;
  if (!search_.prune) return trainer_.folds();
  if (!search_.folds.empty()) {
    const auto size = [](const Fold& fold) { return fold.training.size(); };
    const auto [least, most] = std::ranges::minmax_element(search_.folds, {}, size);
    if (size(*most) > 2 * size(*least)) return trainer_.folds();
  }
  return std::min(usual, trainer_.folds());
}

/// Tries the gammas half a step either side of the best.
void Race::refine(const SearchGrid& grid) {
  const Trial centre = trials_[leader_->trial];
  const auto beside = [&](double factor) {
    const auto found = best_openings_.find(centre.gamma.value_or(1) * factor * factor);
    return found == best_openings_.end() ? infinity : found->second;
  };
  for (const double factor : {2.0, 0.5}) {
    if (is_climbing_ && beside(factor) < beside(1 / factor)) continue;
    std::vector<std::optional<double>> costs = grid.costs().values;
    if (grid.costs().is_automatic && centre.c) {
      // Along a ridge of good settings, C falls as gamma rises.
      const double c = *centre.c / factor;
      costs = {c / 2, c, 2 * c};
    } else if (search_.prune) {
      const Index near = grid.costs().nearest(centre.c);
      costs.resize(std::min(near + 2, std::ssize(costs)));
      costs.erase(costs.begin(), costs.begin() + std::max<Index>(0, near - 1));
    }
    run_path(centre.gamma.value_or(1) * factor, costs);
  }
}

Race::PathResult Race::run_path(std::optional<double> gamma, Costs costs) {
  trainer_.set_gamma(gamma);
  const Index all = deciding_;
  latest_.assign(trainer_.folds(), {});
  Index folds = opening_folds();
  std::vector<Runner> runners;
  PathResult result{-infinity, true};
  for (Index k = 0; k < std::ssize(costs); ++k) {
    Runner runner{std::ssize(trials_)};
    trials_.push_back({.gamma = gamma, .c = costs[k], .rows = std::ssize(bench_.sample.rows)});
    if (!advance(runner, folds)) continue;
    result.best_opening = std::max(result.best_opening, mean_of_first(runner.folds, folds));
    runners.push_back(std::move(runner));
    if (search_.prune && is_past_hope(runners, std::ssize(costs) - 1 - k)) break;
  }
  for (drop_stragglers(runners, folds); folds < all; drop_stragglers(runners, folds)) {
    folds = std::min(2 * folds, all);
    std::vector<Runner> going;
    for (Runner& runner : runners) {
      if (advance(runner, folds)) going.push_back(std::move(runner));
    }
    runners = std::move(going);
  }
  for (Runner& runner : runners) {
    const bool leads = !leader_ || is_better(trials_[runner.trial], trials_[leader_->trial]);
    if (leads || !is_climbing_) result.is_behind = false;
    if (leads) leader_ = std::move(runner);
  }
  best_openings_[gamma.value_or(1)] = result.best_opening;
  return result;
}

bool Race::advance(Runner& runner, Index folds) {
  Trial& trial = trials_[runner.trial];
  // A few at a time, as their outputs may be large.
  for (Index first = std::ssize(runner.folds); first < folds; first += most_folds_at_once) {
    const Index last = std::min(first + most_folds_at_once, folds);
    const std::vector<FoldResult> results = trainer_.run(trial.c, first, last);
    // All are scored, even after a failure, since the next C may leave any of them unchanged.
    for (Index fold = first; fold < last; ++fold) {
      const FoldResult& result = results[fold - first];
      if (result.is_unchanged) continue;
      latest_[fold] = score_fold(bench_.set, trainer_.held_out(fold), result.outputs, search_);
    }
    for (Index fold = first; fold < last; ++fold) {
      const FoldResult& result = results[fold - first];
      runner.folds.push_back(latest_[fold]);
      runner.steps_per_row = std::max(runner.steps_per_row, result.steps_per_row);
      trial.converged = trial.converged && result.converged;
      if (!std::isfinite(runner.folds.back().score)) {
        trial.status = Trial::Status::failed;
        return false;
      }
      trial.scores.push_back(runner.folds.back().score);
    }
  }
  if (folds == trainer_.folds()) trial.status = Trial::Status::complete;
  return true;
}

/// A path ends once it overfits, or once its solves are slow and it would not reach the lead even
/// if it went on gaining as it lately has.
bool Race::is_past_hope(std::span<const Runner> path, Index steps_left) const {
  if (path.size() < 2) return false;
  const Index folds = std::ssize(path.back().folds);
  const auto score = [&](std::size_t back) {
    return mean_of_first(path[path.size() - 1 - std::min(back, path.size() - 1)].folds, folds);
  };
  const auto is_past_peak = [&](std::size_t k) {
    return std::ranges::any_of(path.first(k), [&](const Runner& before) {
      return is_clearly_behind(path[k].folds, before.folds);
    });
  };
  if (is_past_peak(path.size() - 1) && is_past_peak(path.size() - 2)) return true;

  if (is_climbing_ && score(0) < score(1)) return true;

  constexpr double slow_steps_per_row = 10;
  if (path.back().steps_per_row < slow_steps_per_row && !is_climbing_) return false;
  // Where solves are long, gains are taken to halve at each step.
  if (deciding_ < trainer_.folds()) steps_left = std::min<Index>(steps_left, 1);
  const double gain = std::max({0.0, score(0) - score(1), (score(0) - score(2)) / 2});
  if (is_climbing_ && gain == 0 && path.back().steps_per_row < slow_steps_per_row)
    return false;  // It may not have begun.
  return score(0) + gain * static_cast<double>(steps_left) <=
         mean_of_first(front(path, folds).folds, folds);
}

void Race::drop_stragglers(std::vector<Runner>& runners, Index folds) const {
  if (!search_.prune || runners.empty()) return;
  const Runner best = front(runners, folds);
  std::erase_if(runners,
                [&](const Runner& own) { return is_clearly_behind(own.folds, best.folds); });
}

/// The best on the first folds, of these and the leader.
const Race::Runner& Race::front(std::span<const Runner> runners, Index folds) const {
  const auto score = [&](const Runner& runner) { return mean_of_first(runner.folds, folds); };
  const Runner& best = *std::ranges::max_element(runners, {}, score);
  return leader_ && score(*leader_) > score(best) ? *leader_ : best;
}

}  // namespace mercer::tuning

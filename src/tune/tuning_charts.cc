#include "tune/tuning_charts.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "io/text.h"

namespace mercer::tuning {
namespace {

using MarkStyle = Chart::Series::Style;

/// Draws the regularisation in the form that the model has it, which is the one that was searched.
class TrialCharts {
 public:
  TrialCharts(const Tuning& tuning, const Trial& best) : tuning_(tuning), best_(best) {
    for (const Trial& trial : tuning.trials) {
      if (trial.gamma) gammas_.insert(*trial.gamma);
      if (trial.c) costs_.insert(*trial.c);
      if (is_scored(trial)) paths_[trial.gamma].push_back(trial);
    }
    for (auto& [gamma, path] : paths_) std::ranges::sort(path, {}, &Trial::c);
  }

  [[nodiscard]] std::vector<Chart> all() const {
    std::vector<Chart> charts;
    if (gammas_.size() > 1 && costs_.size() > 1) charts.push_back(map());
    if (paths_.size() > 1) charts.push_back(along_gamma());
    if (costs_.size() > 1) charts.push_back(along_penalty());
    return charts;
  }

 private:
  [[nodiscard]] bool is_scored(const Trial& trial) const {
    return trial.rows == best_.rows && trial.status != Trial::Status::failed &&
           !trial.scores.empty();
  }

  [[nodiscard]] const char* penalty_name() const {
    const Problem& problem = tuning_.model.problem();
    return !problem.alpha.empty() ? "alpha" : problem.lambda ? "lambda" : "C";
  }

  [[nodiscard]] double penalty(double c) const {
    const Problem& problem = tuning_.model.problem();
    const auto rows = static_cast<double>(tuning_.model.parts().training_rows);
    return !problem.alpha.empty() ? 0.5 / c : problem.lambda ? 1 / (c * rows) : c;
  }

  /// The last trial of a setting is the one on the most rows.
  [[nodiscard]] const Trial* last_trial(double gamma, double c) const {
    const auto found =
        std::find_if(tuning_.trials.rbegin(), tuning_.trials.rend(), [&](const Trial& trial) {
          return trial.gamma == gamma && trial.c == c && trial.rows <= best_.rows;
        });
    return found == tuning_.trials.rend() ? nullptr : &*found;
  }

  /// Bad settings can score so low that they would leave all the good ones one colour. So the
  /// scale starts at the median, unless it would then span little more than the noise.
  [[nodiscard]] Chart::Shading shading() const {
    std::vector<double> scores;
    for (const auto& [gamma, path] : paths_) {
      for (const Trial& trial : path) scores.push_back(trial.score());
    }
    std::ranges::sort(scores);
    const double noise = has_bars() ? 4 * best_.standard_error() : 0;
    const double low = std::min(scores[(scores.size() - 1) / 2], scores.back() - noise);
    return {tuning_.score_name, low < scores.back() ? low : scores.front(), scores.back()};
  }

  [[nodiscard]] Chart::Series chosen_on_map() const {
    // With an alpha for each target, the best trial has no one C.
    const std::vector<double>& alphas = tuning_.model.problem().alpha;
    const std::set<double> own =
        best_.c ? std::set{penalty(*best_.c)} : std::set<double>(alphas.begin(), alphas.end());
    return {.name = best_.c ? "chosen" : "chosen for a target",
            .x = std::vector(own.size(), best_.gamma.value_or(0)),
            .y = {own.begin(), own.end()},
            .style = MarkStyle::chosen};
  }

  [[nodiscard]] Chart map() const {
    Chart::Series complete{.name = "scored in full", .style = MarkStyle::squares},
        dropped{.name = "dropped early", .style = MarkStyle::discs},
        earlier{.name = "tried only on fewer rows", .style = MarkStyle::discs},
        failed{.name = "failed", .style = MarkStyle::crosses},
        untried{.name = "not tried", .style = MarkStyle::dots};
    for (const double gamma : gammas_) {
      for (const double c : costs_) {
        const Trial* trial = last_trial(gamma, c);
        Chart::Series& series = trial == nullptr                           ? untried
                                : trial->rows < best_.rows                 ? earlier
                                : trial->status == Trial::Status::failed   ? failed
                                : trial->scores.empty()                    ? untried
                                : trial->status == Trial::Status::complete ? complete
                                                                           : dropped;
        series.x.push_back(gamma);
        series.y.push_back(penalty(c));
        if (trial != nullptr && is_scored(*trial)) series.shades.push_back(trial->score());
      }
    }
    Chart chart{.title = fmt::format("Score by gamma and {}", penalty_name()),
                .x = {"gamma", true},
                .y = {penalty_name(), true},
                .series = {complete, dropped, earlier, failed, untried, chosen_on_map()},
                .note = fmt::format(
                    "Scores on {}; yellow is best, and all that are below the scale are dark.{}",
                    io::count_of(best_.rows, "row"),
                    dropped.x.empty() ? ""
                                      : " A dropped setting fell behind or met a limit, and is "
                                        "coloured by its first folds alone."),
                .shading = shading()};
    std::erase_if(chart.series, [](const Chart::Series& series) { return series.x.empty(); });
    return chart;
  }

  [[nodiscard]] bool has_bars() const { return best_.scores.size() > 1; }

  [[nodiscard]] std::string note_on_bars() const {
    if (!has_bars()) return "There are no error bars, as each setting has only one score.";
    const bool has_dropped = std::ranges::any_of(tuning_.trials, [&](const Trial& trial) {
      return is_scored(trial) && trial.status == Trial::Status::dropped;
    });
    return fmt::format("Bars are ± 1 standard error over the folds.{}",
                       has_dropped ? " Settings that were dropped early have none." : "");
  }

  void add_point(Chart::Series& series, double x, const Trial& trial) const {
    series.x.push_back(x);
    series.y.push_back(trial.score());
    if (!has_bars()) return;
    // The spread of a dropped trial's two or three folds would mislead.
    const double error = trial.status == Trial::Status::complete ? trial.standard_error() : NAN;
    series.low.push_back(trial.score() - error);
    series.high.push_back(trial.score() + error);
  }

  [[nodiscard]] Chart::Series chosen_at(double x) const {
    return {.name = "chosen", .x = {x}, .y = {best_.score()}, .style = MarkStyle::chosen};
  }

  [[nodiscard]] Chart along_gamma() const {
    Chart::Series line{.name = costs_.size() > 1 ? fmt::format("at its best {}", penalty_name())
                                                 : tuning_.score_name};
    const auto standing = [](const Trial& trial) {
      return std::pair(trial.scores.size(), trial.score());
    };
    for (const auto& [gamma, path] : paths_)
      add_point(line, gamma.value_or(0), std::ranges::max(path, {}, standing));
    return {"Score by gamma",
            {"gamma", true},
            {tuning_.score_name},
            {line, chosen_at(best_.gamma.value_or(0))},
            note_on_bars()};
  }

  [[nodiscard]] Chart along_penalty() const {
    Chart chart{.title = fmt::format("Score by {}{}", penalty_name(),
                                     paths_.size() > 1 ? ", near the chosen gamma" : ""),
                .x = {penalty_name(), true},
                .y = {tuning_.score_name},
                .note = note_on_bars()};
    const auto centre = std::distance(paths_.begin(), paths_.find(best_.gamma));
    std::ptrdiff_t place = 0;
    for (const auto& [gamma, path] : paths_) {
      if (std::abs(place++ - centre) > 2) continue;
      Chart::Series& line = chart.series.emplace_back();
      line.name = gamma ? fmt::format("gamma {:.4g}", *gamma) : tuning_.score_name;
      for (const Trial& trial : path) {
        if (trial.c) add_point(line, penalty(*trial.c), trial);
      }
    }
    if (best_.c) chart.series.push_back(chosen_at(penalty(*best_.c)));
    return chart;
  }

  const Tuning& tuning_;
  const Trial& best_;
  std::set<double> gammas_, costs_;  ///< Of all the trials.
  /// The scored trials of each gamma, by rising C.
  std::map<std::optional<double>, std::vector<Trial>> paths_;
};

}  // namespace

std::vector<Chart> charts_of(const Tuning& tuning, const Trial& best) {
  return TrialCharts(tuning, best).all();
}

}  // namespace mercer::tuning

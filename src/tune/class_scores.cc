#include "tune/class_scores.h"

#include <algorithm>
#include <cmath>

#include "data/moments.h"
#include "solvers/calibration.h"
#include "tune/scoring.h"

namespace mercer::tuning {
namespace {

/// The chance that a row of the target 1 has a higher value than one of −1, with ties as halves.
/// Empty unless there are both.
std::optional<double> area_under_curve(Scores scores) {
  std::ranges::sort(scores, {}, &HeldOutValue::value);
  double positive = 0, negative = 0, area = 0;
  for (auto next = scores.begin(); next != scores.end();) {
    double tied_positive = 0, tied_negative = 0;
    for (const double value = next->value; next != scores.end() && next->value == value; ++next) {
      (next->target > 0 ? tied_positive : tied_negative) += next->weight;
    }
    area += tied_positive * (negative + tied_negative / 2);
    positive += tied_positive;
    negative += tied_negative;
  }
  return positive > 0 && negative > 0 ? std::optional(area / positive / negative) : std::nullopt;
}

void add_areas(const TrainingSet& set, const Sample& fold, std::span<const double> outputs,
               std::vector<double>& areas) {
  for (Index pair = 0; pair < set.outputs(); ++pair) {
    const auto [earlier, later] = set.pair_of(pair);
    Scores scores;
    for (Index k = 0; k < std::ssize(fold.rows); ++k) {
      const Index own = set.class_of(fold.rows[k]);
      if (own != earlier && own != later) continue;
      scores.push_back(
          {outputs[k * set.outputs() + pair], own == earlier ? 1.0 : -1.0, fold.weights[k]});
    }
    if (const auto area = area_under_curve(std::move(scores))) areas.push_back(*area);
  }
}

}  // namespace

bool has_class_scores(const TrainingSet& set) {
  return set.classifies() && set.class_count() <= 10;
}

ClassScores class_scores(const TrainingSet& set, std::span<const Sample> folds,
                         std::span<const double> outputs) {
  if (!std::ranges::all_of(outputs, [](double u) { return std::isfinite(u); })) return {};
  std::vector<double> areas;
  Sample all;
  for (const Sample& fold : folds) {
    add_areas(set, fold, outputs.subspan(all.rows.size() * set.outputs()), areas);
    all.rows.insert(all.rows.end(), fold.rows.begin(), fold.rows.end());
    all.weights.insert(all.weights.end(), fold.weights.begin(), fold.weights.end());
  }
  const Search by_log_loss{.log_loss = true};
  return {.auc = areas.empty() ? std::nullopt : std::optional(io::moments(areas).mean),
          .log_loss = -score_fold(set, all, outputs, by_log_loss).score,
          .constant_log_loss = -constant_score(set, {&all, 1}, by_log_loss)};
}

}  // namespace mercer::tuning

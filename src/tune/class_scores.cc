#include "tune/class_scores.h"

#include <algorithm>
#include <cmath>

#include "data/auc.h"
#include "data/moments.h"
#include "tune/scoring.h"

namespace mercer::tuning {
namespace {

void add_areas(const TrainingSet& set, const Sample& fold, std::span<const double> outputs,
               std::vector<double>& areas) {
  for (Index pair = 0; pair < set.outputs(); ++pair) {
    const auto [earlier, later] = set.pair_of(pair);
    std::vector<RankedRow> ranked;
    for (Index k = 0; k < std::ssize(fold.rows); ++k) {
      const Index own = set.class_of(fold.rows[k]);
      if (own != earlier && own != later) continue;
      ranked.push_back(
          {outputs[k * set.outputs() + pair], (own == earlier ? 1 : -1) * fold.weights[k]});
    }
    if (const auto area = area_under_curve(ranked)) areas.push_back(*area);
  }
}

}  // namespace

bool has_class_scores(const TrainingSet& set) {
  return set.classifies() && set.class_count() <= 10;
}

std::optional<double> mean_area(const TrainingSet& set, std::span<const Sample> folds,
                                std::span<const double> outputs) {
  std::vector<double> areas;
  for (const Sample& fold : folds) {
    add_areas(set, fold, outputs, areas);
    outputs = outputs.subspan(fold.rows.size() * set.outputs());
  }
  return areas.empty() ? std::nullopt : std::optional(io::moments(areas).mean);
}

ClassScores class_scores(const TrainingSet& set, std::span<const Sample> folds,
                         std::span<const double> outputs) {
  if (!std::ranges::all_of(outputs, [](double u) { return std::isfinite(u); })) return {};
  Sample all;
  for (const Sample& fold : folds) {
    all.rows.insert(all.rows.end(), fold.rows.begin(), fold.rows.end());
    all.weights.insert(all.weights.end(), fold.weights.begin(), fold.weights.end());
  }
  const Search by_log_loss{.log_loss = true};
  return {.auc = mean_area(set, folds, outputs),
          .log_loss = -score_fold(set, all, outputs, by_log_loss).score,
          .constant_log_loss = -constant_score(set, {&all, 1}, by_log_loss)};
}

}  // namespace mercer::tuning

#include "frontier/holdout.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "compute/random.h"
#include "evaluate/held_out.h"
#include "tune/baseline.h"
#include "tune/class_scores.h"

namespace mercer::sweeping {
namespace {

/// That share of each class, as nearly as whole rows allow, but never the whole of one.
std::vector<Index> drawn_rows(const TrainingSet& set, double share, std::uint64_t seed) {
  std::vector<Index> order = set.weighted_rows();
  Random(seed).shuffle(order);
  std::ranges::stable_sort(order, {}, [&](Index row) { return set.class_of(row); });
  std::vector<Index> rows;
  double owed = 0.5;
  for (std::size_t k = 0; k < order.size(); ++k) {
    owed += share;
    if (owed < 1 || k == 0 || set.class_of(order[k]) != set.class_of(order[k - 1])) continue;
    rows.push_back(order[k]);
    --owed;
  }
  return rows;
}

std::vector<Index> chosen_rows(const TrainingSet& set, const Sweep& sweep, std::uint64_t seed) {
  std::vector<Index> rows = sweep.held_out_rows;
  if (rows.empty()) {
    const double usual = std::min(0.2, 10'000 / static_cast<double>(set.weighted_rows().size()));
    const double share = sweep.held_out_share.value_or(usual);
    if (!(share > 0 && share < 1)) {
      throw std::invalid_argument(
          fmt::format("the held-out share must be between 0 and 1, not {}", share));
    }
    rows = drawn_rows(set, share, seed);
  } else if (sweep.held_out_share) {
    throw std::invalid_argument("give the held-out rows or their share, but not both");
  }
  for (const Index row : rows) {
    if (row >= 0 && row < set.rows()) continue;
    throw std::invalid_argument(
        fmt::format("row {} cannot be held out: there are {} rows, from 0", row, set.rows()));
  }
  std::ranges::sort(rows);
  rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
  std::erase_if(rows, [&](Index row) { return !(set.weight(row) > 0); });
  if (rows.size() < 2 || rows.size() == set.weighted_rows().size()) {
    throw std::invalid_argument(fmt::format(
        "a frontier needs at least two rows to hold out and one to fit, but holds out {} of the {} "
        "that have any weight",
        rows.size(), set.weighted_rows().size()));
  }
  return rows;
}

}  // namespace

Holdout::Holdout(const TrainingSet& set, const Sweep& sweep, std::uint64_t seed)
    : set_(set),
      loss_(judged_loss(set.problem())),
      scale_(set.classifies() ? 1 : sweep.target_scale),
      rows_(chosen_rows(set, sweep, seed)),
      x_(take_rows(set.x(), rows_)),
      training_weights_(set.rows()) {
  for (Index row = 0; row < set.rows(); ++row) training_weights_[row] = set.given_weight(row);
  for (const Index row : rows_) training_weights_[row] = 0;
}

Targets Holdout::training_targets() const {
  return {set_.given_targets().values, training_weights_, set_.given_targets().columns};
}

const char* Holdout::error_name() const {
  return set_.classifies() ? "error rate" : mercer::error_name(judged_loss(set_.problem()));
}

Holdout::Error Holdout::error_of(const Model& model, const Execution& execution) const {
  return error_of(model.predict(x_, execution));
}

double Holdout::constant_error() const {
  Sample training;
  for (const Index row : set_.weighted_rows()) {
    if (training_weights_[row] == 0) continue;
    training.rows.push_back(row);
    training.weights.push_back(set_.weight(row));
  }
  const std::vector<double> constant =
      tuning::constant_prediction(set_, training, judged_loss(set_.problem()));
  std::vector<double> predictions(rows_.size() * constant.size());
  for (std::size_t k = 0; k < predictions.size(); ++k)
    predictions[k] = constant[k % constant.size()];
  return error_of(predictions).value;
}

ClassScores Holdout::class_scores(const Model& model, const Execution& execution) const {
  if (!tuning::has_class_scores(set_)) return {};
  Sample sample{rows_};
  for (const Index row : rows_) sample.weights.push_back(set_.weight(row));
  return tuning::class_scores(set_, {&sample, 1}, model.decision_function(x_, execution));
}

Holdout::Error Holdout::error_of(std::span<const double> predictions) const {
  const Judge judge(set_, judged_loss(set_.problem()));
  const std::size_t width = predictions.size() / rows_.size();
  std::vector<HeldOut> errors;
  errors.reserve(rows_.size());
  for (const Index row : rows_) {
    errors.push_back(
        {row, judge.error_of_prediction(row, predictions.subspan(errors.size() * width, width))});
  }
  const auto [mean, deviation, count] = mean_error(set_, errors);
  if (set_.classifies() || !loss_.is<Squared>() || mean == 0) {
    return {scale_ * mean, scale_ * deviation};
  }
  // The root's standard error, to first order.
  return {scale_ * std::sqrt(mean), scale_ * deviation / (2 * std::sqrt(mean))};
}

}  // namespace mercer::sweeping

#include "tune/fold_probabilities.h"

#include <mercer/parameters.h>

#include <algorithm>
#include <cmath>

#include "losses/loss.h"
#include "model/probabilities.h"
#include "tune/parts.h"

namespace mercer::tuning {
namespace {

/// A sigmoid through the origin agrees with the predicted labels. So an offset stays only if it
/// raises the log-likelihood of the n rows by more than ½·log n, which is Schwarz's criterion.
Platt without_idle_offset(Platt fitted, const Scores& scores) {
  const Platt centred = fit_platt_through_origin(scores);
  const LossFunction loss(Logistic{});
  double gain = 0, rows = 0;
  for (const auto& [value, target, weight] : scores) {
    gain += weight * (loss(-centred.slope * value, target) -
                      loss(-fitted.slope * value - fitted.offset, target));
    rows += weight;
  }
  return gain > std::log(rows) / 2 ? fitted : centred;
}

}  // namespace

std::vector<float> own_pair_outputs(const TrainingSet& set, Indices rows,
                                    std::span<const double> outputs) {
  std::vector<float> own;
  own.reserve(rows.size() * set.outputs_per_row());
  for (Index k = 0; k < std::ssize(rows); ++k) {
    for (Index r = 0; r < set.outputs_per_row(); ++r) {
      const Index pair = set.output_of(set.class_of(rows[k]), r);
      own.push_back(static_cast<float>(outputs[k * set.outputs() + pair]));
    }
  }
  return own;
}

void HeldOutSigmoids::add(const Sample& held_out, std::span<const float> own_outputs, Index k) {
  const Index row = held_out.rows[k];
  classes_[set_.class_of(row)].push_back(
      {row, copies_ * held_out.weights[k], &own_outputs[k * set_.outputs_per_row()]});
}

Scores HeldOutSigmoids::scores_of(Index pair, const Calibrator& calibrator) const {
  Scores scores;
  const auto add_class = [&](Index own, Index place, double side) {
    for (const auto& [row, weight, outputs] : classes_[own]) {
      scores.push_back(
          {outputs[place], side, weight / set_.weight(row) * calibrator.frequency(row)});
    }
  };
  const auto [earlier, later] = set_.pair_of(pair);
  add_class(earlier, later - 1, 1);
  add_class(later, earlier, -1);
  return scores;
}

Calibration HeldOutSigmoids::fit() const {
  Calibrator calibrator(set_);
  for (Index pair = 0; pair < set_.outputs(); ++pair) {
    calibrator.take(pair, scores_of(pair, calibrator));
  }
  Fitted parts{set_.blank_model()};
  calibrator.finish(parts);
  Calibration& result = parts.calibration;
  for (Index pair = 0; pair < set_.outputs(); ++pair) {
    const Scores scores = scores_of(pair, calibrator);
    if (lighter_class(scores) < least_to_hold_out) continue;
    const Platt sigmoid = without_idle_offset({result.slopes[pair], result.offsets[pair]}, scores);
    result.slopes[pair] = sigmoid.slope;
    result.offsets[pair] = sigmoid.offset;
  }
  rule_out_weightless_classes(set_, result);
  return std::move(result);
}

std::vector<double> fold_probabilities(const TrainingSet& set, const Sample& held_out,
                                       std::span<const double> outputs) {
  const Index rows = std::ssize(held_out.rows), width = set.class_count(), pairs = set.outputs();
  // As one part, the rows leave none to fit to, and the sigmoids are the plain logistic function.
  const Index parts = gives_probabilities(set.problem().loss) ? 1 : 5;
  std::vector<Index> seen(width), part_of;
  for (const Index row : held_out.rows) part_of.push_back(seen[set.class_of(row)]++ % parts);

  // Platt's method draws a sigmoid towards 1/2 by the fewness of its rows. The last model's have
  // the rows of all the folds, so these count for as many.
  const double copies = std::clamp<double>(
      static_cast<double>(set.weighted_rows().size()) / static_cast<double>(rows), 1,
      usual_fold_count);
  const std::vector<float> own = own_pair_outputs(set, held_out.rows, outputs);
  ModelParts model = set.blank_model();
  std::vector<double> result(rows * width);
  for (Index part = 0; part < std::min(parts, std::ranges::max(seen)); ++part) {
    HeldOutSigmoids sigmoids(set, copies);
    for (Index k = 0; k < rows; ++k) {
      if (part_of[k] != part) sigmoids.add(held_out, own, k);
    }
    model.calibration = sigmoids.fit();
    const Coupling coupling(model);
    for (Index k = 0; k < rows; ++k) {
      if (part_of[k] != part) continue;
      coupling.write(outputs.subspan(k * pairs, pairs),
                     std::span(result).subspan(k * width, width));
    }
  }
  return result;
}

}  // namespace mercer::tuning

#include "auto/held_out.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "evaluate/calibrator.h"
#include "evaluate/held_out.h"
#include "evaluate/validation.h"
#include "model/class_order.h"
#include "model/probabilities.h"

namespace mercer::automatic {
namespace {

double log_loss_of(const Scores& scores, Platt sigmoid) {
  double total = 0;
  for (const auto& [value, target, weight] : scores) {
    const double against = target * (sigmoid.slope * value + sigmoid.offset);
    total += weight * (std::max(against, 0.0) + std::log1p(std::exp(-std::abs(against))));
  }
  return total;
}

/// For each pair of classes.
std::vector<Scores> scores_of(const Rows& rows, const Forecasts& forecasts, double bend) {
  const Judge judge(rows);
  const Calibrator weigher(rows);
  std::vector<Scores> scores(rows.outputs());
  for (Index k = 0; k < std::ssize(forecasts.rows); ++k) {
    const Index row = forecasts.rows[k];
    for (Index r = 0; r < rows.outputs_per_row(); ++r) {
      const Index pair = rows.output_of(rows.find_class(row), r);
      scores[pair].push_back({bent(forecasts.outputs[k * rows.outputs() + pair], bend),
                              judge.target(row, r), weigher.frequency(row)});
    }
  }
  return scores;
}

}  // namespace

void Forecasts::add(const Model& model, const Rows& all, Indices held, Meter& meter) {
  const Predictor predictor(model.parts());
  const Index most = 1 + (Index{1} << 20) / model.outputs();
  try {
    for (Index done = 0; done < std::ssize(held);) {
      const Index count = meter.is_limited() ? std::min(25 + done / 2, most) : most;
      const Indices batch = held.subspan(done, std::min(count, std::ssize(held) - done));
      std::ranges::copy(outputs_at(predictor, all.x(), batch, meter), std::back_inserter(outputs));
      rows.insert(rows.end(), batch.begin(), batch.end());
      done += std::ssize(batch);
    }
  } catch (const Interrupted&) {  // The rows so far are the sample.
  }
}

std::optional<Validation> score_of(const Rows& rows, const Forecasts& forecasts, double unit) {
  const Judge judge(rows);
  const ClassOrder classes(rows.class_count());
  std::vector<Scored> scored;
  for (Index k = 0; k < std::ssize(forecasts.rows); ++k) {
    const Index row = forecasts.rows[k];
    const auto own = std::span(forecasts.outputs).subspan(k * rows.outputs(), rows.outputs());
    const auto is_wrong = [&] {
      return classes.winner([&](Index pair) { return own[pair]; }) != rows.find_class(row);
    };
    scored.push_back(
        {rows.classifies() ? (is_wrong() ? 1 : 0) : judge.error_of_prediction(row, own),
         rows.given_weight(row)});
  }
  std::optional<Validation> score = validation_of(rows.problem(), scored);
  if (!score) return score;
  for (double* figure : {&score->error, &score->low, &score->high}) *figure *= unit;
  return score;
}

/// A pair with too few held-out rows for a sigmoid of its own takes the one that all the pairs'
/// rows give together, or with too few of those, the one by which f is 2p − 1 near 0.
void calibrate(const Rows& rows, const Forecasts& forecasts, ModelParts& model) {
  constexpr double enough_for_its_own = 30;
  double least = infinity;
  for (const double bend : {1.0, 0.0, 0.3, 2.0, 4.0}) {
    const std::vector<Scores> scores = scores_of(rows, forecasts, bend);
    Scores pooled;
    for (const Scores& own : scores) pooled.insert(pooled.end(), own.begin(), own.end());
    const bool has_evidence = lighter_class(pooled) >= least_to_hold_out;
    const Platt shared = has_evidence ? fit_platt_through_origin(pooled) : Platt{-2, 0};
    Calibration calibration;
    double loss = 0;
    for (const Scores& own : scores) {
      const Platt sigmoid = lighter_class(own) >= enough_for_its_own ? fit_platt(own) : shared;
      calibration.slopes.push_back(sigmoid.slope);
      calibration.offsets.push_back(sigmoid.offset);
      loss += log_loss_of(own, sigmoid);
    }
    if (!(loss < least)) continue;
    least = loss;
    model.calibration = std::move(calibration);
    model.insight.value().bend = bend;
    if (!has_evidence) break;
  }
  rule_out_weightless_classes(rows, model.calibration);
}

void record_predictions(const Rows& rows, const Forecasts& forecasts, const ModelParts& model,
                        Appraisal& appraisal) {
  const Schema& schema = model.schema;
  const Coupling coupling(model);
  std::vector<double> values(rows.outputs());
  std::vector<double> probabilities(rows.class_count());
  for (Index k = 0; k < std::ssize(forecasts.rows); ++k) {
    const Index row = forecasts.rows[k];
    const double* own = &forecasts.outputs[k * rows.outputs()];
    if (!rows.classifies()) {
      appraisal.truths.push_back(schema.target_centre + schema.target_scale * rows.targets(row)[0]);
      appraisal.predictions.push_back(schema.target_centre + schema.target_scale * own[0]);
      continue;
    }
    std::transform(own, own + rows.outputs(), model.intercepts.begin(), values.begin(),
                   std::minus());
    coupling.write(values, probabilities);
    const Index shown = rows.class_count() == 2
                            ? 1
                            : std::ranges::max_element(probabilities) - probabilities.begin();
    appraisal.truths.push_back(rows.find_class(row) == shown ? 1 : 0);
    appraisal.predictions.push_back(probabilities[shown]);
  }
}

}  // namespace mercer::automatic

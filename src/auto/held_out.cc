#include "auto/held_out.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "evaluate/calibrator.h"
#include "evaluate/held_out.h"
#include "evaluate/validation.h"
#include "model/class_order.h"
#include "model/probabilities.h"
#include "tune/class_scores.h"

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

/// Of the earlier class's weight over the later's.
double log_of_weights(const Rows& rows, Index pair) {
  const std::map<double, double>& weights = rows.problem().class_weights;
  const auto [earlier, later] = rows.pair_of(pair);
  if (weights.empty()) return 0;
  return std::log(weights.at(rows.classes()[earlier]) / weights.at(rows.classes()[later]));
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

/// Calls visit(row, its classes' probabilities) for each of the forecasts.
template <class Visit>
void for_each_probabilities(const Forecasts& forecasts, const ModelParts& model, Visit visit) {
  const Coupling coupling(model);
  std::vector<double> values(model.intercepts.size());
  std::vector<double> probabilities(model.classes.size());
  for (std::size_t k = 0; k < forecasts.rows.size(); ++k) {
    const double* own = &forecasts.outputs[k * values.size()];
    std::transform(own, own + values.size(), model.intercepts.begin(), values.begin(),
                   std::minus());
    coupling.write(values, probabilities);
    visit(forecasts.rows[k], probabilities);
  }
}

/// Each sigmoid keeps some doubt for the fewness of its rows, and over many classes those doubts
/// add up. This is the power of the least log-loss, with one row's worth of doubt in all.
double best_sharpness(const Rows& rows, const Forecasts& forecasts, const ModelParts& model) {
  constexpr Index steps = 24;
  const auto power = [](Index step) {
    return std::pow(most_sharpness, to_double(step) / (steps + 0.5));
  };
  const double doubt = 1 / to_double(std::ssize(forecasts.rows) + 2);
  std::vector<double> losses(steps + 1);
  for_each_probabilities(forecasts, model, [&](Index row, const std::vector<double>& given) {
    for (Index step = 0; step <= steps; ++step) {
      std::vector<double> p = given;
      sharpen(p, power(step));
      const double own = p[rows.find_class(row)];
      constexpr double least = 1e-12;
      losses[step] -=
          rows.find_weight(row) * (std::log(own + least) + doubt * std::log(1 - own + least));
    }
  });
  return power(std::ranges::min_element(losses) - losses.begin());
}

}  // namespace

void Forecasts::add(const Predictor& predictor, const Rows& all, Indices held, Meter& meter) {
  const Index most = 1 + (Index{1} << 20) / all.outputs();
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

std::optional<Validation> score_of(const Rows& rows, const Forecasts& forecasts, Indices groups,
                                   double unit) {
  const Judge judge(rows, judged_loss(rows.problem()));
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
         rows.find_weight(row)});
  }
  std::optional<Validation> score =
      validation_of(rows.problem(), scored,
                    groups.empty() ? std::vector<Index>() : gather(groups, forecasts.rows));
  if (!score) return score;
  if (!rows.problem().class_weights.empty()) score->metric = "balanced error rate";
  for (double* figure : {&score->error, &score->low, &score->high}) *figure *= unit;
  return score;
}

ClassScores class_scores_of(const TrainingSet& rows, const Forecasts& forecasts) {
  if (!tuning::has_class_scores(rows)) return {};
  Sample held{forecasts.rows};
  for (const Index row : held.rows) held.weights.push_back(rows.weight(row));
  const ClassScores scores = tuning::class_scores(rows, {&held, 1}, forecasts.outputs);
  return rows.problem().class_weights.empty() ? scores : ClassScores{scores.auc};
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
    for (Index pair = 0; pair < rows.outputs(); ++pair) {
      const bool has_own = lighter_class(scores[pair]) >= enough_for_its_own;
      const Platt sigmoid = has_own ? fit_platt(scores[pair]) : shared;
      calibration.slopes.push_back(sigmoid.slope);
      // An offset undoes the class weights, which the likeliest class should follow.
      calibration.offsets.push_back(sigmoid.offset - (has_own ? log_of_weights(rows, pair) : 0));
      loss += log_loss_of(scores[pair], sigmoid);
    }
    if (!(loss < least)) continue;
    least = loss;
    model.calibration = std::move(calibration);
    model.insight.value().bend = bend;
    if (!has_evidence) break;
  }
  rule_out_weightless_classes(rows, model.calibration);
  if (rows.class_count() > 2 && std::ssize(forecasts.rows) >= fewest_to_validate)
    model.insight.value().sharpness = best_sharpness(rows, forecasts, model);
}

void record_predictions(const Rows& rows, const Forecasts& forecasts, const ModelParts& model,
                        Appraisal& appraisal) {
  const Schema& schema = model.schema;
  if (rows.classifies()) {
    for_each_probabilities(forecasts, model, [&](Index row, const std::vector<double>& p) {
      const Index shown = p.size() == 2 ? 1 : std::ranges::max_element(p) - p.begin();
      appraisal.truths.push_back(rows.find_class(row) == shown ? 1 : 0);
      appraisal.predictions.push_back(p[shown]);
    });
    return;
  }
  for (Index k = 0; k < std::ssize(forecasts.rows); ++k) {
    appraisal.truths.push_back(schema.target_centre +
                               schema.target_scale * rows.targets(forecasts.rows[k])[0]);
    appraisal.predictions.push_back(schema.target_centre +
                                    schema.target_scale * forecasts.outputs[k * rows.outputs()]);
  }
}

}  // namespace mercer::automatic

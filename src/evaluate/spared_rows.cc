#include "evaluate/spared_rows.h"

#include <algorithm>
#include <bitset>
#include <cmath>

#include "compute/buffer.h"
#include "compute/random.h"
#include "evaluate/calibrator.h"
#include "evaluate/held_out.h"
#include "evaluate/validation.h"
#include "model/class_order.h"

namespace mercer {

SparedRows::SparedRows(const Rows& rows, Index count, bool favours_rare, std::uint64_t seed)
    : rows_(rows) {
  constexpr Index least_run = 5;
  const Index classes = rows.class_count();
  Random random(~seed + rows.comm().rank());
  std::vector<double> shares(classes);
  std::vector<Index> runs(classes);
  std::vector<Index> next(classes);
  for (Index own = 0; own < classes; ++own) {
    shares[own] = std::max(rows.rows_of(own) / to_double(rows.total_weighted()),
                           favours_rare ? 1 / (3 * to_double(classes)) : 1e-18);
    const double run =
        std::ceil(rows.rows_of(own) / (shares[own] * to_double(std::max<Index>(count, 1))));
    runs[own] = std::max(least_run, static_cast<Index>(run));
    next[own] = least_run - 1 + random.below(runs[own] - least_run + 1);
  }
  std::vector<Index> seen(classes);
  for (Index row = 0; row < rows.rows(); ++row) {
    const Index own = rows.find_class(row);
    if (!(rows.weight_in(own, row) > 0) || seen[own]++ < next[own]) continue;
    rising_.push_back(row);
    next[own] = round_up(seen[own], runs[own]) + random.below(runs[own]);
  }
  count_ = rows.comm().sum(std::ssize(rising_));

  order_ = rising_;
  random.shuffle(order_);
  std::vector<std::pair<double, Index>> places;
  std::ranges::fill(seen, 0);
  for (const Index row : order_) {
    const Index own = rows.find_class(row);
    places.emplace_back((to_double(++seen[own]) - 0.5) / shares[own], row);
  }
  std::ranges::stable_sort(places, {}, &std::pair<double, Index>::first);
  std::ranges::transform(places, order_.begin(), &std::pair<double, Index>::second);
}

Index SparedRows::bytes_per_row(const Rows& rows) {
  return 64 + (2 * bytes_of<HeldOutValue> + 8) * rows.outputs_per_row();
}

Rows SparedRows::others() const {
  // Every pass over the rows asks about each, and this saves nearly all of the searches.
  constexpr std::size_t bits = 1 << 15;
  std::bitset<bits> may_be_spared;
  for (const Index row : rising_) may_be_spared.set(row % bits);
  return rows_.weighted_by([this, may_be_spared](Index row) {
    return may_be_spared[row % bits] && std::ranges::binary_search(rising_, row) ? 0 : 1;
  });
}

void SparedRows::score(const Predictor& predictor, Meter& meter) {
  const Judge judge(rows_, judged_loss(rows_.problem()));
  const ClassOrder classes(rows_.class_count());
  const Index outputs = rows_.outputs();
  const Index most_at_once = 1 + (Index{1} << 18) / outputs;
  try {
    for (Index done = 0; done < std::ssize(order_); done = std::ssize(errors_)) {
      Index count = std::min(
          {4 + (meter.seconds_left() ? 1 : 7) * done, std::ssize(order_) - done, most_at_once});
      if (const auto left = meter.evaluations_left(); left && meter.spent() > 0) {
        count = std::min(count, 1 + *left * done / meter.spent() / 2);
      }
      const Indices batch = Indices(order_).subspan(done, count);
      const std::vector<double> values = outputs_at(predictor, rows_.x(), batch, meter);
      for (Index k = 0; k < count; ++k) {
        const std::span<const double> own = std::span(values).subspan(k * outputs, outputs);
        const double label =
            rows_.classifies()
                ? rows_.classes()[classes.winner([&](Index pair) { return own[pair]; })]
                : 0;
        errors_.push_back(
            judge.error_of_prediction(batch[k], rows_.classifies() ? std::span(&label, 1) : own));
        for (Index r = 0; r < rows_.outputs_per_row(); ++r) {
          outputs_.push_back(own[rows_.output_of(rows_.find_class(batch[k]), r)]);
        }
      }
    }
  } catch (const Interrupted&) {  // The rows so far are the sample.
  }
}

std::vector<double> SparedRows::class_factors() const {
  std::vector<double> factors(rows_.class_count());
  for (const Index row : Indices(order_).first(errors_.size())) ++factors[rows_.find_class(row)];
  rows_.comm().add_up(factors);
  for (Index own = 0; own < rows_.class_count(); ++own) {
    factors[own] = factors[own] > 0 ? rows_.rows_of(own) / factors[own] : 1;
  }
  return factors;
}

void SparedRows::level(Fitted& fitted) {
  Scores own;
  for (std::size_t k = 0; k < errors_.size(); ++k)
    own.push_back({outputs_[k], 1, rows_.given_weight(order_[k])});
  const double shift =
      shift_to_level(rows_.comm().gather_all<HeldOutValue>(own), rows_.problem().nu.value_or(0));
  fitted.intercepts.front() += shift;
  for (double& value : outputs_) value += shift;
  fitted.outcome.was_levelled = shift != 0;
}

void SparedRows::calibrate(Fitted& fitted) const {
  Calibrator calibrator(rows_);
  const Judge judge(rows_);
  const Index height = rows_.outputs_per_row();
  std::vector<Scores> scores(rows_.outputs());
  for (Index k = 0; k < std::ssize(errors_); ++k) {
    const Index row = order_[k];
    for (Index r = 0; r < height; ++r) {
      scores[rows_.output_of(rows_.find_class(row), r)].push_back(
          {outputs_[k * height + r], judge.target(row, r), calibrator.frequency(row)});
    }
  }
  const std::vector<double> factors = class_factors();
  for (Index output = 0; output < rows_.outputs(); ++output) {
    const auto [i, j] = rows_.classifies() ? rows_.pair_of(output) : std::pair<Index, Index>();
    calibrator.take(output, rows_.comm().gather_all<HeldOutValue>(scores[output]),
                    factors[i] / factors[j]);
  }
  calibrator.finish(fitted);
  fitted.outcome.calibration.scored_rows = rows_.comm().sum(std::ssize(errors_));
}

std::optional<Validation> SparedRows::validation() const {
  const std::vector<double> factors = class_factors();
  std::vector<Scored> own;
  own.reserve(errors_.size());
  for (std::size_t k = 0; k < errors_.size(); ++k) {
    own.push_back(
        {errors_[k], factors[rows_.find_class(order_[k])] * rows_.given_weight(order_[k])});
  }
  return validation_of(rows_.problem(), rows_.comm().gather_all<Scored>(own));
}

}  // namespace mercer

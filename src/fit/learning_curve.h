/// How a model's error falls with its cost, from a few noisy measurements.
///
/// On real data the logarithm of a mean loss, or of the odds of a mistake, is close to a straight
/// line in that of the cost. This is that line's posterior mean, under a normal prior for its
/// slope.
#pragma once

#include <algorithm>
#include <cmath>

#include "compute/buffer.h"
#include "evaluate/held_out.h"

namespace mercer {

class LearningCurve {
 public:
  explicit LearningCurve(bool is_rate) : is_rate_(is_rate) {}

  /// A rate must be neither 0 nor 1.
  void add(double cost, ErrorEstimate error) {
    const double weight = 1 / variance_of(error);
    const double x = std::log(cost);
    const double y = straightened(error.mean);
    total_ += weight;
    x_ += weight * x;
    y_ += weight * y;
    xx_ += weight * x * x;
    xy_ += weight * x * y;
  }

  [[nodiscard]] double slope() const {
    return std::min(0.0,
                    (xy_ - x_ * y_ / total_ + usual_slope() * prior_precision) / slope_precision());
  }
  [[nodiscard]] double error_at(double cost) const {
    return curved(y_ / total_ + slope() * (std::log(cost) - x_ / total_));
  }
  /// The variance of the logarithm of that.
  [[nodiscard]] double variance_at(double cost) const {
    const double lever = std::log(cost) - x_ / total_;
    return (1 / total_ + lever * lever / slope_precision()) * flattening(error_at(cost));
  }

  /// That error, with its odds or its loss multiplied by the factor.
  [[nodiscard]] double scaled(double error, double factor) const {
    return curved(straightened(error) + std::log(factor));
  }
  /// The variance of the logarithm of a measured error.
  [[nodiscard]] double noise_in(ErrorEstimate error) const {
    return variance_of(error) * flattening(error.mean);
  }

 private:
  /// On the benchmark problems, slopes against the entries lie between 0 and −0.4. They are
  /// steepest where a model still gets most rows wrong.
  static constexpr double prior_precision = 1 / (0.12 * 0.12);
  [[nodiscard]] double usual_slope() const {
    return is_rate_ ? -0.03 - 0.4 * curved(y_ / total_) : -0.12;
  }
  [[nodiscard]] double slope_precision() const { return xx_ - x_ * x_ / total_ + prior_precision; }

  [[nodiscard]] double straightened(double error) const {
    return std::log(is_rate_ ? error / (1 - error) : error + 1e-300);
  }
  [[nodiscard]] double curved(double y) const {
    return is_rate_ ? 1 / (1 + std::exp(-y)) : std::exp(y);
  }
  [[nodiscard]] double flattening(double error) const {
    return is_rate_ ? (1 - error) * (1 - error) : 1;
  }
  /// Of the straightened error. A sample of losses that lacks the largest also understates their
  /// spread.
  [[nodiscard]] double variance_of(ErrorEstimate error) const {
    const double rows = to_double(error.rows);
    if (is_rate_) return 1 / (rows * error.mean * (1 - error.mean));
    return std::max(std::pow(error.standard_error / (error.mean + 1e-300), 2), 3 / rows);
  }

  bool is_rate_;
  double total_ = 0;  ///< These are weighted sums.
  double x_ = 0;
  double y_ = 0;
  double xx_ = 0;
  double xy_ = 0;
};

}  // namespace mercer

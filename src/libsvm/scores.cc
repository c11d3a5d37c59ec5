#include "libsvm/scores.h"

#include <cmath>

#include "data/moments.h"

namespace mercer::libsvm {

Scores compare(std::span<const double> predictions, std::span<const double> targets) {
  // Standardising first keeps a large common offset from cancelling the correlation's digits.
  const auto [predicted_mean, predicted_deviation] = io::moments(predictions);
  const auto [target_mean, target_deviation] = io::moments(targets);
  Index right = 0;
  double squares = 0, products = 0;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    right += predictions[i] == targets[i] ? 1 : 0;
    squares += std::pow(predictions[i] - targets[i], 2);
    products += (predictions[i] - predicted_mean) / predicted_deviation *
                ((targets[i] - target_mean) / target_deviation);
  }
  const auto count = static_cast<double>(targets.size());
  const bool both_vary = predicted_deviation > 0 && target_deviation > 0;
  return {.right = right,
          .percent_right = 100 * static_cast<double>(right) / count,
          .mean_squared_error = squares / count,
          .squared_correlation = both_vary ? std::pow(products / count, 2) : NAN};
}

}  // namespace mercer::libsvm

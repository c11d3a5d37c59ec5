#include <fmt/core.h>

#include <cmath>
#include <stdexcept>

#include "model/class_order.h"

namespace mercer {

std::vector<double> one_vs_rest_scores(std::span<const double> decision_values, Index classes) {
  const Index count = std::ssize(decision_values), pairs = pair_count(classes);
  if (classes < 2 || count % pairs != 0) {
    throw std::invalid_argument(
        fmt::format("{} decision values are not rows for the pairs of {} classes", count, classes));
  }
  std::vector<double> scores(count / pairs * classes), sums(classes);
  for (Index row = 0; row < count / pairs; ++row) {
    const std::span<double> own = std::span(scores).subspan(row * classes, classes);
    std::ranges::fill(sums, 0);
    ClassOrder(classes).for_each_pair([&](Index i, Index j, Index pair, double /*sign*/) {
      const double value = decision_values[row * pairs + pair];
      ++own[pair_winner(i, j, value)];
      sums[i] += value;
      sums[j] -= value;
    });
    for (Index k = 0; k < classes; ++k) own[k] += sums[k] / (3 * (std::abs(sums[k]) + 1));
  }
  return scores;
}

}  // namespace mercer

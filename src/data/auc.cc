#include "data/auc.h"

#include <algorithm>
#include <cmath>

namespace mercer {

std::optional<double> area_under_curve(std::span<RankedRow> rows) {
  std::ranges::sort(rows, {}, &RankedRow::value);
  double positive = 0, negative = 0, area = 0;
  for (auto next = rows.begin(); next != rows.end();) {
    double tied_positive = 0, tied_negative = 0;
    for (const double value = next->value; next != rows.end() && next->value == value; ++next) {
      (next->weight > 0 ? tied_positive : tied_negative) += std::abs(next->weight);
    }
    area += tied_positive * (negative + tied_negative / 2);
    positive += tied_positive;
    negative += tied_negative;
  }
  return positive > 0 && negative > 0 ? std::optional(area / positive / negative) : std::nullopt;
}

}  // namespace mercer

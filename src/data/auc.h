/// The area under the ROC curve.
#pragma once

#include <optional>
#include <span>

namespace mercer {

struct RankedRow {
  double value;
  double weight;  ///< Negated for a row of the negative class.
};

/// The chance that a positive row has a higher value than a negative one, with ties as halves.
/// Empty unless there are both. It sorts `rows`.
[[nodiscard]] std::optional<double> area_under_curve(std::span<RankedRow> rows);

}  // namespace mercer

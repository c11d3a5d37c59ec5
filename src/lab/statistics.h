/// Intervals and slopes.
#pragma once

#include <mercer/lab.h>

namespace mercer::lab {

/// Of two or more independent values.
[[nodiscard]] Estimate estimate(std::span<const double> values);

/// Of log y against log x, by least squares. All must be above 0, and two of x must differ.
[[nodiscard]] double logarithmic_slope(std::span<const double> x, std::span<const double> y);

}  // namespace mercer::lab

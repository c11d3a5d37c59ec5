/// The model of rounding error in a kernel product.
///
/// Each operation's error is taken to be independent of the others, with mean zero, so that errors
/// grow as root sums of squares. The worst case grows as a plain sum, and is thousands of times
/// too large to be of use. Solvers allow several standard deviations, and recompute in float64
/// whatever that leaves in doubt.
#pragma once

#include <mercer/matrix.h>

#include <limits>

namespace mercer {

enum class Precision { float32, float64 };

template <Real T>
inline constexpr Precision precision_of = sizeof(T) == 4 ? Precision::float32 : Precision::float64;

constexpr double epsilon(Precision precision) {
  return precision == Precision::float32 ? std::numeric_limits<float>::epsilon()
                                         : std::numeric_limits<double>::epsilon();
}

/// The tiles make 0 of a decaying kernel's values below this, as subnormal numbers are slow.
constexpr double flushed_below(Precision precision) {
  return precision == Precision::float32 ? 0x1p-50 : 0x1p-400;
}

/// The standard deviations allowed for. The model itself errs on the high side.
inline constexpr double error_deviations = 6;

/// The error in row i's entry K_ij has a standard deviation of at most
/// relative·|K_ij| + absolute·magnitude_j.
struct RowRounding {
  double relative = 0;
  double absolute = 0;

  /// For sum = Σ_j K_ij v_j, with squares = Σ_j (K_ij v_j)² and mass = Σ_j (magnitude_j v_j)².
  /// The sum's own square covers an error that all the entries share.
  [[nodiscard]] double variance(double sum, double squares, double mass) const {
    return relative * relative * (squares + sum * sum) + absolute * absolute * mass;
  }
};

}  // namespace mercer

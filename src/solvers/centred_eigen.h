/// The leading eigenpairs of the centred kernel matrix K̃ = (I − 11ᵀ/m)·K·(I − 11ᵀ/m).
#pragma once

#include <optional>
#include <vector>

#include "compute/dense_matrix.h"
#include "compute/random.h"
#include "gram/gram.h"

namespace mercer {

struct Eigenpairs {
  std::vector<double> values{};  ///< Falling.
  DenseMatrix vectors{};         ///< A row u for each value.
  std::vector<double> levels{};  ///< For each, the mean of K·u.
  double rounding = 0;           ///< About how far the rounding of K can move a value.
  StopReason stop = StopReason::converged;
  Index iterations = 0;
};

/// That `rounding`, from the sum of the sizes of the rows' largest entries.
[[nodiscard]] inline double eigenvalue_rounding(double mass) {
  return 4 * epsilon(Precision::float64) * mass;
}

/// The values up to which eigenvalues count as 0: that share of the largest, or the rounding.
[[nodiscard]] double zero_level(const Eigenpairs& pairs, double share);

/// From the whole matrix: `count` pairs or, without one, those above the zero level for `share`.
/// Cost: one triangle. Throws Interrupted.
[[nodiscard]] Eigenpairs dense_eigenpairs(Gram& gram, std::optional<Index> count, double share);

/// The first element of the largest size, with its sign. There must be one.
[[nodiscard]] double largest_element(std::span<const double> values);

/// Subtracts each row's mean, and returns the means.
std::vector<double> centre_rows(Rectangle<double> rows);

/// Makes `rows` orthonormal, and orthogonal to the orthonormal `basis` and, if `centres`, to the
/// constant. It leaves out those that add nothing, and returns how many remain at the top.
[[nodiscard]] Index orthonormalise(Rectangle<double> rows, Rectangle<const double> basis,
                                   bool centres, Meter& meter);

/// Adds noise of about that norm to each row.
void add_noise(Rectangle<double> rows, double norm, Random& random);

}  // namespace mercer

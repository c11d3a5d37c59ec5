/// From one row's outputs to its probabilities.
///
/// Reference  Wu, Lin and Weng, Probability estimates for multi-class classification by pairwise
///            coupling, JMLR 5, 2004: their second method.
#pragma once

#include <mercer/model.h>

namespace mercer {

inline constexpr Index density_mark_count = 10;
/// With a slope of 0 and an offset of this size, a pair's sigmoid is exactly 0 or 1 in float64. The
/// class that it denies then has the probability 0, and the others are coupled without it.
inline constexpr double certain_offset = 1000;

/// LIBSVM's: a pair gives no class less than the first, and the coupling of k classes stops once
/// its slopes are level to within the second over k.
inline constexpr double least_pair_share = 1e-7;
inline constexpr double coupling_tolerance = 0.005;

/// See Insight::sharpness.
void sharpen(std::span<double> probabilities, double sharpness);
inline constexpr double most_sharpness = 5;

/// See Insight::bend.
[[nodiscard]] inline double bent(double f, double bend) { return f + bend * f * f * f; }

class Coupling {
 public:
  /// It borrows the parts, whose calibration must not change while it lasts.
  explicit Coupling(const ModelParts& parts);

  /// `values` are the outputs without their intercepts. `out` has a place for each class, or for
  /// normal and outlier.
  void write(std::span<const double> values, std::span<double> out) const;

 private:
  const ModelParts& parts_;
  std::vector<Index> numbers_;  ///< Empty unless there are more than two classes to couple.
};

}  // namespace mercer

/// How a kernel maps onto the tiles: they accumulate a metric t between two scaled rows, and the
/// kernel is a profile φ(t). There are three families.
///
/// Of a distance       t is minus the distance. Unless φ is the identity, φ(0) = 1.
/// Of the dot product  t = scale²·x·z + offset. The profile gives its `function` whatever its
/// shape. Normalised          The normaliser's value is the kernel's.
///
/// A profile that the tiles lack has the shape `scalar`. The bounds on its rounding rest on these
/// conditions, with s the `steepness` and M the `magnitude_at`:
///
/// Of a distance       The metric is `squared` or `absolute`, |φ| ≤ 1, and (1 + |t|)·|φ′(t)| ≤ s.
/// Of the dot product  For |t| ≤ √(ab), |φ(t)| ≤ M(a)·M(b) and √(ab)·|φ′(t)| ≤ s·M(a)·M(b). If φ
///                     has no negative Taylor coefficient, M(a)² = φ(a) + a·φ′(a) and s = 1 will
///                     do.
#pragma once

#include "compute/tiles.h"

namespace mercer {

struct Formula {
  Metric metric = Metric::dot;
  Normaliser normaliser = Normaliser::none;
  Profile profile{};
  bool decays = false;     ///< The kernel falls from a constant k(x, x) with some distance.
  bool is_radial = false;  ///< That distance depends on x − z alone.
  bool is_linear = false;
  double scale = 1;
  double offset = 0;  ///< Added to the dot product of a kernel that does not decay.
  double steepness = 1;
  /// Every kernel of the dot product has one. It is given the profile's degree.
  double (*magnitude_at)(double reach, double degree) = nullptr;

  [[nodiscard]] bool is_normalised() const { return normaliser != Normaliser::none; }
  /// Whether k(x, x) is 1 or 0, and so needs no evaluation.
  [[nodiscard]] bool has_free_diagonal() const { return decays || is_normalised(); }
  [[nodiscard]] bool has_scalar_profile() const { return profile.shape == Profile::Shape::scalar; }
};

}  // namespace mercer

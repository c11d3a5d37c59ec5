/// The features that a factor of a composite kernel makes of a row.
#pragma once

#include <mercer/kernels.h>

#include <utility>
#include <vector>

#include "data/matrix_rows.h"

namespace mercer {

/// Throws std::invalid_argument unless the factor's parts suit each other.
void check_factor(const Factor& factor);
/// The same, unless it suits rows of that many columns.
void check_width(const Factor& factor, Index columns);

/// Whether its features are the row itself.
[[nodiscard]] bool is_plain(const Factor& factor);

/// Where a value lies on a warp: it is `share` of the way from knot `piece` to the next.
struct PlaceOnWarp {
  std::size_t piece;
  double share;
};
/// The warp has at least two knots.
[[nodiscard]] PlaceOnWarp place_on(const Warp& warp, double value);
[[nodiscard]] double warped(const Warp& warp, double value);

/// What a feature is multiplied by, for the kernel's gamma in it to be multiplied by `gamma`.
[[nodiscard]] double scale_for(const Kernel& kernel, double gamma);

class FeatureMap {
 public:
  /// The factor has passed `check_factor`, and is not plain.
  explicit FeatureMap(Factor factor);

  /// In float64. Sparse rows stay sparse unless they are warped or mapped. A column that x lacks is
  /// zeros.
  [[nodiscard]] Matrix apply(const MatrixView& x, Indices rows) const;

  /// How far apart two rows' features are if they differ only in that column.
  [[nodiscard]] double distance(Index column, double a, double b) const;

 private:
  /// Calls visit(place among the chosen columns, value) for at least the row's non-zeros.
  template <class Visitor>
  void for_each_input(const MatrixView& x, Index row, Visitor&& visit) const;
  /// The same for one value, whose column may have been chosen any number of times.
  template <class Visitor>
  void for_each_place(Index column, Visitor&& visit) const;
  [[nodiscard]] Matrix apply_sparse(const MatrixView& x, Indices rows) const;
  [[nodiscard]] double scale(Index feature) const { return scales_.empty() ? 1 : scales_[feature]; }

  Factor factor_;
  Index inputs_;
  Index features_;
  std::vector<std::pair<Index, Index>> places_;  ///< Each chosen column with its place, rising.
  std::vector<double> scales_;
  std::vector<double> images_;  ///< inputs × features: the map's transpose, with the scales.
};

}  // namespace mercer

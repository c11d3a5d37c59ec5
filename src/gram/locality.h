/// For a radial kernel that is narrow beside its data: an order of the points in which neighbours
/// are near in space, and boxes that prove whole tiles negligible.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "compute/meter.h"
#include "gram/points.h"

namespace mercer {

/// Boxes around sets of points, in the panels' coordinates.
class Boxes {
 public:
  /// That many empty boxes.
  Boxes(Index count, Index depth);
  void include(Index box, const float* features);

  /// The least that the metric can be between a point of this box and one of the other's, in size.
  [[nodiscard]] float distance(Index box, const Boxes& others, Index other, Metric metric) const;

 private:
  Index depth_;
  Index stride_;
  std::vector<float> lows_;
  std::vector<float> highs_;
};

class Locality {
 public:
  /// Nothing, unless a good share of a sample of the entries is negligible and the meter allows the
  /// time. The points must be many, or stand for `scale` times as many that are.
  [[nodiscard]] static std::optional<Locality> of(const Points& points, Meter& meter,
                                                  Index scale = 1);

  /// That of some of the points, numbered in that order.
  [[nodiscard]] Locality subset(Indices chosen) const;

  /// The point's place in the order.
  [[nodiscard]] Index place(Index i) const { return places_[i]; }

  /// Which tiles of some panels can be skipped.
  class Screen {
   public:
    /// A tile is negligible if none of its entries can exceed `level`.
    Screen(const Locality& locality, const Points& points, Indices columns, Index width,
           double level);
    /// Sets a flag for each panel that these rows need, and returns how many columns those hold.
    Index find_needed(Indices rows, std::vector<char>& is_needed) const;

   private:
    const Locality& locality_;
    Metric metric_;
    Index columns_;
    Index width_;
    Index panels_;
    Boxes boxes_;  ///< One for each panel, then one for them all.
    float far_;
  };

 private:
  Locality() = default;
  Locality(const Points& points, Meter& meter);

  std::vector<Index> places_;
  std::vector<std::int32_t> leaves_;  ///< Of each point, in a tree of splits along the axes.
  Boxes boxes_{0, 0};                 ///< Of each leaf.
};

}  // namespace mercer

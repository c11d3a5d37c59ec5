/// Exact dot products of rows of small whole numbers, on the CPUs that multiply several of those in
/// the time of one float32. tests/cpp/quantised_rows_test.cc compares them with the formulas.
#pragma once

#include <cstdint>
#include <optional>

#include "compute/tiles.h"

namespace mercer {

/// Several levels, the first in the low bits. Sums of them are taken modulo 2³².
using Word = std::uint32_t;

/// Rows or columns of `depth` words, laid out as a strip or a panel is, and a term for each.
struct WordBlock {
  const Word* words;
  const Word* terms;
  Index depth;
};

/// A feature is origin + step·level, for a level from 0 to `top`. It may be off by
/// slack + relative·level steps.
struct Grid {
  double origin;
  double step;
  double top;
  double slack;
  double relative;
};

struct LevelSums {
  Word levels;
  Word squares;
};

/// Panels and tiles are as wide as those of tile_routines<float>().
struct IntegerRoutines {
  int bits;  ///< Of a level: 1, 8 or 16.
  Word top;
  /// A panel's words are a strip's with these bits flipped, which takes `bias` from each level.
  Word flipped;
  Word bias;

  /// Writes the words of `count` features, or returns nothing if one is off the grid.
  std::optional<LevelSums> (*encode)(const Grid&, const double* features, Index count, Word* out);
  /// tile(i, j) = offset + factor·(2·Σ_f strip(i, f)·panel(f, j) − row term i − column term j). The
  /// sum in brackets must be within ±2³¹.
  void (*accumulate)(WordBlock strip, WordBlock panel, float factor, float offset, Tile<float>);
};

/// Those for levels of that many bits, if this CPU has them.
[[nodiscard]] std::optional<IntegerRoutines> integer_routines(int bits);

}  // namespace mercer

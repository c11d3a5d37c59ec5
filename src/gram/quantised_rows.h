/// Rows of bits, pixels, counts or readings of a few digits, whose features all lie on a grid
/// origin + step·k, stored as the small whole numbers k. Their dot products and squared distances
/// are exact in integers, which take a fraction of float32's time and memory.
///
/// A feature may be off the grid by no more than Geometry::rounding allows for in float32.
#pragma once

#include <memory>
#include <vector>

#include "compute/buffer.h"
#include "compute/integer_tiles.h"

namespace mercer {

class Points;

class QuantisedRows {
 public:
  /// Guesses a grid from a sample, and tests every feature. Null if there is none, if the kernel
  /// would be no faster for it, or if it would take more than `most_bytes`.
  [[nodiscard]] static std::shared_ptr<const QuantisedRows> of(const Points& points,
                                                               Index most_bytes);

  /// Other points of the same geometry, on this grid. Null if any is off it.
  [[nodiscard]] std::shared_ptr<const QuantisedRows> further(const Points& points) const;

  /// The share of that allowance that the features may use.
  [[nodiscard]] double slack() const { return slack_; }
  [[nodiscard]] Index bytes() const { return bytes(std::ssize(row_terms_), depth_); }
  /// In words.
  [[nodiscard]] Index depth() const { return depth_; }

  /// These write point i's words, `stride` apart for a panel, and return its term.
  Word write_row(Index i, Word* out) const;
  Word write_column(Index i, Word* out, Index stride) const;

  /// Sets the tile to what the float32 tiles would accumulate.
  void accumulate(WordBlock strip, WordBlock panel, Tile<float> tile) const {
    routines_.accumulate(strip, panel, factor_, offset_, tile);
  }

 private:
  [[nodiscard]] static Index bytes(Index count, Index depth) {
    return bytes_of<Word> * count * (depth + 2);
  }
  bool encode(const Points& points);

  IntegerRoutines routines_{};
  Grid grid_{};
  double slack_ = 1;
  Index columns_ = 0;
  Index depth_ = 0;
  float factor_ = 0;
  float offset_ = 0;
  Buffer<Word> words_;
  std::vector<Word> row_terms_;
  std::vector<Word> column_terms_;
};

}  // namespace mercer

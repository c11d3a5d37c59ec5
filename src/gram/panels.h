/// The column side of a block of the kernel matrix, packed once and shared by all the threads.
#pragma once

#include <span>
#include <vector>

#include "compute/buffer.h"
#include "compute/tiles.h"
#include "gram/points.h"
#include "gram/tail_index.h"

namespace mercer {

/// A multiple of every instruction set's panel width.
inline constexpr Index widest_panel = 64;

template <Real T>
class Panels {
 public:
  /// `points` must stay where they are while this is used.
  Panels(const Points& points, Indices columns);

  /// The most columns to pack at once: a few megabytes, which stay in the last-level cache.
  [[nodiscard]] static Index most_columns(const Geometry& geometry);

  [[nodiscard]] const TileRoutines<T>& routines() const { return *routines_; }
  [[nodiscard]] Index columns() const { return columns_; }
  [[nodiscard]] Index padded_columns() const { return round_up(columns_, routines_->width); }
  /// The panel, column terms and norms that start at column `first`.
  [[nodiscard]] const T* panel(Index first) const { return values_.data() + first * depth_; }
  [[nodiscard]] const T* terms(Index first) const { return terms_.data() + first; }
  /// For quantised rows, these stand for the panel and the terms.
  [[nodiscard]] WordBlock words(Index first) const {
    return {words_.data() + first * depth_, words_.data() + padded_columns() * depth_ + first,
            depth_};
  }
  [[nodiscard]] Norms<T> norms(Index first) const {
    return {norms_.data() + first, norms_.data() + padded_columns() + first};
  }
  [[nodiscard]] const TailIndex<T>& tail() const { return tail_; }
  /// From `other`'s point i to column j, if the geometry mends cancellation.
  [[nodiscard]] double distance(const Points& other, Index i, Index j) const {
    return other.distance(i, *points_, members_[j]);
  }
  /// Under a sum, these are all that it has.
  [[nodiscard]] const std::vector<Panels>& factors() const { return factors_; }

 private:
  void pack_features(const Points& points, Indices columns);
  void pack_words(const QuantisedRows& quantised, Indices columns);
  void pack_dense(const Points& points, Indices columns, T* panel) const;
  void pack_sparse(const Points& points, Indices columns, T* panel) const;

  const Points* points_;
  std::vector<Index> members_;
  const TileRoutines<T>* routines_;
  Index columns_;
  Index depth_;
  Buffer<T> values_;
  Buffer<T> terms_;
  Buffer<Word> words_;  ///< The panels, then the terms.
  Buffer<T> norms_;     ///< Under a normaliser: the factors, then the exponents.
  TailIndex<T> tail_;
  std::vector<Panels> factors_;
};

/// From this many vectors on, a product with them is one of matrices.
inline constexpr Index many_vectors = 8;

/// That rounding, in a product with `count` vectors. Many are summed along a whole tile.
[[nodiscard]] RowRounding in_product(RowRounding rounding, Index count, Precision precision);

/// Vectors to multiply the columns of some panels by. Each is divided by a power of two that brings
/// it near 1, so that neither it nor its squares leave the range of T.
template <Real T>
class Coefficients {
 public:
  /// Vector r starts at values + r·stride.
  Coefficients(Index columns, const double* values, Index count, Index stride);

  [[nodiscard]] Index count() const { return std::ssize(units_); }
  [[nodiscard]] double unit(Index r) const { return units_[r]; }
  /// It is padded with zeros to a whole panel. If they are many, this is a panel of the vectors
  /// from r, whose features are the columns.
  [[nodiscard]] const T* vector(Index r) const { return values_.data() + r * stride_; }

 private:
  Index stride_;
  Buffer<T> values_;
  std::vector<double> units_;
};

}  // namespace mercer

/// The SIMD routines behind every kernel entry, chosen for the CPU at run time.
///
/// A tile is a few dozen rows by one panel of `width` columns, and never leaves the L1 cache. It is
/// made in two steps: a metric is accumulated over the features in registers, then a profile turns
/// that number into the kernel's value, which is either stored or multiplied and summed at once.
/// The cosine and Tanimoto kernels divide by the rows' norms in between.
/// tests/cpp/tiles_test.cc holds each routine's plain twin.
#pragma once

#include <mercer/matrix.h>

#include <cstdint>
#include <span>

namespace mercer {

/// What one feature adds to a tile's entry.
enum class Metric {
  dot,          ///< x·z
  squared,      ///< −(x − z)²
  absolute,     ///< −|x − z|
  chi_squared,  ///< −(x − z)²/(x + z), for x, z ≥ 0, and 0 if both are.
  harmonic,     ///< 4·x·z/(x + z), which is x + z more than the last.
  overlap,      ///< |x| + |z| − |x − z|
  minimum,      ///< min(x, z), for x, z ≥ 0.
};

/// Whether a feature adds nothing unless both rows have it, so that zeros can be passed over.
constexpr bool is_product(Metric metric) {
  return metric != Metric::squared && metric != Metric::absolute && metric != Metric::chi_squared;
}

/// Whether it grows as the square of the features' scale. The others grow as the scale itself.
constexpr bool is_quadratic(Metric metric) {
  return metric == Metric::dot || metric == Metric::squared;
}

/// What becomes of the dot product t of two rows, each of which was divided by its own power of
/// two. With their factors a and b, and the difference n of those powers' exponents:
enum class Normaliser {
  none,
  cosine,  ///< t·a·b, where a factor is 1/‖x‖.
  tanimoto,  ///< t/(a·2ⁿ + b·2⁻ⁿ − t), where it is ‖x‖². |n| is cut to 50 (float32) or 400.
};

/// Those numbers for each row of a tile, or for each column.
template <Real T>
struct Norms {
  const T* factors;
  const T* exponents;
};

/// The function from an accumulated number t to a kernel value.
struct Profile {
  enum class Shape {
    exp2,  ///< 2ᵗ, flushed to 0 just below 2⁻⁵⁰ (float32) or 2⁻⁴⁰⁰, as subnormals are slow.
    matern,  ///< (1 + linear·r + quadratic·r²)·2⁻ʳ with r = √(−t).
    power,   ///< t^degree, for a whole degree.
    tanh,
    scalar,  ///< function(t, degree), one entry at a time and in float64. It may throw.
  };
  Shape shape = Shape::power;
  double degree = 1;
  double linear = 0;
  double quadratic = 0;
  double (*function)(double t, double degree) = nullptr;
};

/// `rows` rows of `width` entries. Each row is aligned for SIMD.
template <Real T>
struct Tile {
  T* values;
  Index rows;
  Index stride;
};

/// Dense features are summed apart in runs of this many, so that small terms are not all lost
/// beside large ones. A run's panel also stays in the L1 cache.
inline constexpr Index feature_run = 128;

/// Entry (i, j) starts from row[i] or, if that is null, is added to its present value. Any
/// column[j] is added last: a radial kernel's partial sums then pass through 0, and are rounded
/// half as much.
template <Real T>
struct OwnTerms {
  const T* row = nullptr;
  const T* column = nullptr;
};

/// Row i's features are values[i·stride + f] for f < depth.
template <Real T>
struct DenseStrip {
  const T* values;
  Index stride;
  Index depth;
};

/// A row whose feature slots[e] is values[e], for e < size.
template <Real T>
struct SparseRow {
  const T* values;
  const std::uint32_t* slots;
  Index size;
};

template <Real T>
struct Mirror {
  const T* coefficients;
  double* sums;
  double* squares;
};

/// A weight times the product, entry by entry, of tiles[k] for each k of `factors`. Any partial
/// product that is smaller than `floor` becomes 0.
template <Real T>
struct TileProduct {
  const Tile<T>* tiles;
  std::span<const Index> factors;
  T weight;
  T floor;
};

/// A panel holds feature f of column j at [f·width + j]. Panels, column terms and norms,
/// coefficients and partial sums are aligned for SIMD.
template <Real T>
struct TileRoutines {
  Index width;      ///< Columns in a panel: four vectors.
  Index sum_lanes;  ///< Partial sums that `apply_and_sum` keeps for a row, in float64.
  Index lanes;      ///< Partial sums of squares that it keeps for a row.

  /// out[f] = (row[f] − centre[f])·scale, computed in float64. Returns the sum of their squares or,
  /// if the metric is not quadratic, of their magnitudes.
  double (*shift_double)(Metric, const double* row, const double* centre, double scale, Index depth,
                         T* out);
  double (*shift_float)(Metric, const float* row, const double* centre, double scale, Index depth,
                        T* out);

  /// tile(i, j) = own terms + Σ_f metric(strip(i, f), panel(f, j)), but for the harmonic and the
  /// overlap, which only sparse rows need.
  void (*accumulate)(Metric, DenseStrip<T>, const T* panel, OwnTerms<T>, Tile<T>);
  /// The same for a product metric, at a cost in proportion to the rows' non-zeros.
  void (*accumulate_sparse)(Metric, const SparseRow<T>*, const T* panel, OwnTerms<T>, Tile<T>);

  /// tile(i, j) = normaliser(tile(i, j)).
  void (*normalise)(Normaliser, Norms<T> rows, Norms<T> columns, Tile<T>);

  /// tile(i, j) += product(i, j).
  void (*add_product)(const TileProduct<T>&, Tile<T>);

  /// Replaces each column x of a panel of `depth` features by L⁻¹·x, where L(j, k) is
  /// upper[k·stride + j].
  void (*substitute)(const T* upper, Index stride, Index depth, T* panel);

  /// Writes profile(tile(i, j)) to rows[i][start + j] or, if `rows` is null, in its place.
  void (*apply)(const Profile&, Tile<T>, T* const* rows, Index start);
  /// With p = profile(tile(i, j))·coefficients[j], adds Σ_j p to row i's partial `sums` and
  /// Σ_j p² to its partial `squares`. At most eight terms are added in T; the rest in float64.
  void (*apply_and_sum)(const Profile&, Tile<T>, const T* coefficients, double* sums, T* squares);
  /// The same, and also for the tile's mirror image: with q = profile(tile(i,
  /// j))·mirror.coefficients[i], adds Σ_i q to mirror.sums[j] and Σ_i q² to mirror.squares[j].
  void (*apply_and_sum_both)(const Profile&, Tile<T>, const T* coefficients, double* sums,
                             T* squares, Mirror<T> mirror);
};

template <Real T>
[[nodiscard]] const TileRoutines<T>& tile_routines();

}  // namespace mercer

/// The row side of a block of the kernel matrix: a few dozen rows that one thread sweeps across
/// the panels, a tile at a time. A row's results do not depend on the other rows of its strip.
#pragma once

#include <array>
#include <vector>

#include "compute/buffer.h"
#include "gram/panels.h"
#include "gram/points.h"

namespace mercer {

/// With a panel of 64 float32 columns this makes a tile of 12 kB.
inline constexpr Index strip_rows = 48;

/// Where a block goes: entry (i, j) to rows[i][start + j], or to rows[j][start + i] if
/// transposed.
template <Real T>
struct BlockOutput {
  T* const* rows;
  Index start;
  bool transposed;
};

template <Real T>
class Strip {
 public:
  Strip(const Points& points, const TileRoutines<T>& routines, Index capacity = strip_rows);

  /// Takes up to `capacity` points. `rows` must stay valid until the next load.
  void load(Indices rows);

  void write(const Panels<T>& panels, BlockOutput<T> out);

  /// For vector r and row i, adds Σ_j K_ij v_rj to sums[r·stride + i], and the sum of the squares
  /// of those terms to squares[r·stride + i]. If `is_needed` has a flag for each panel, the others
  /// are left out. A `mirror`, for a single vector, has an element for each row and sums for each
  /// padded column. `squares` may be null.
  void add_products(const Panels<T>& panels, const Coefficients<T>& coefficients, double* sums,
                    double* squares, Index stride, std::span<const char> is_needed = {},
                    const Mirror<T>* mirror = nullptr);

 private:
  template <class Consumer>
  void sweep(const Panels<T>& panels, std::span<const char> is_needed, Consumer&& consume);
  void add_matrix_products(const Panels<T>& panels, const Coefficients<T>& coefficients,
                           double* sums, double* squares, Index stride,
                           std::span<const char> is_needed);
  void begin_sweep(const Panels<T>& panels);
  [[nodiscard]] Tile<T> make_tile(const Panels<T>& panels, Index first);
  void combine_factors(const Panels<T>& panels, Index first, Tile<T> tile);
  void accumulate(const Panels<T>& panels, Index first, Tile<T> tile) const;
  void mend_cancellation(const Panels<T>& panels, Index first, Tile<T> tile) const;
  void start_from_tails(const Panels<T>& panels);

  const Points& points_;
  const TileRoutines<T>& routines_;
  Indices rows_;
  const QuantisedRows* quantised_ = points_.quantised<T>();
  bool has_tail_ =
      points_.geometry().has_tail && quantised_ == nullptr && !points_.geometry().is_sum();
  Index tile_stride_;
  Buffer<T> tiles_;
  T* spare_features_;  ///< These follow the tiles in that buffer.
  const T* features_ = nullptr;
  Buffer<Word> words_;  ///< For quantised rows: the terms, then the rows.
  std::array<SparseRow<T>, strip_rows> heads_;
  std::array<T, strip_rows> terms_;
  std::array<T, strip_rows> norm_factors_;
  std::array<T, strip_rows> norm_exponents_;
  std::vector<Strip> factors_;  ///< Under a sum, these and their latest tiles.
  std::vector<Tile<T>> factor_tiles_;
};

}  // namespace mercer

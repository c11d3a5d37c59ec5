/// Where the entries of a kernel matrix come from. This is the seam for a back end: the Gram
/// operator adds views, the meter and the cache on top of any source.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "compute/meter.h"
#include "data/matrix_rows.h"
#include "gram/points.h"
#include "kernels/rounding.h"

namespace mercer {

/// One pointer for each row of a block.
template <Real T>
using RowPointers = std::span<T* const>;

/// Vectors lie one after another. `sums` and `squares` are added to.
struct ProductArrays {
  std::span<const double> vectors;  ///< count × columns
  Index count;
  double* sums;           ///< count × rows: Σ_j K_ij v_j
  double* squares;        ///< count × rows: Σ_j (K_ij v_j)²
  double negligible = 0;  ///< Entries that are provably below this may be left out.
};

/// Columns that are packed once, for kernel rows that are asked for a few at a time. Safe to use
/// from several threads at once.
class PackedColumns {
 public:
  PackedColumns() = default;
  PackedColumns(const PackedColumns&) = delete;
  PackedColumns& operator=(const PackedColumns&) = delete;
  virtual ~PackedColumns() = default;

  /// out[i][start + j] = K(rows[i], column j). Its caller does the counting.
  virtual void write(Indices rows, RowPointers<float> out, Index start, Meter& meter) const = 0;
};

/// Long calls check the meter every few milliseconds, but leave the counting to their caller unless
/// `meters_itself`.
/// All may be called from several threads at once.
class Source {
 public:
  Source() = default;
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  struct Traits {
    Index size;
    bool is_free;             ///< Its entries are looked up, and do not count as evaluations.
    bool has_free_diagonal;   ///< So is, or is constant, its diagonal.
    Precision fastest;        ///< The lowest precision that it can usefully work in.
    double cycles_per_entry;  ///< Roughly, in that precision.
    bool has_cheap_products = false;  ///< They cost as the rows plus the columns, so need no cache.
    bool has_symmetric_products = false;  ///< One with the whole matrix costs about a triangle.
    bool may_skip = false;                ///< Products leave out tiles that are negligible.
    bool meters_itself = false;           ///< It alone knows which entries it has to compute.
    /// It remembers its entries, which may be slow to come, and is best asked for whole kernel
    /// rows.
    bool is_expensive = false;
    bool is_remote = false;  ///< Other processes compute it, and take one call at a time.

    /// A cheap entry is faster to compute than to fetch from memory.
    static constexpr double cheap_cycles = 5;
    [[nodiscard]] bool is_costly() const { return cycles_per_entry > cheap_cycles; }
  };
  [[nodiscard]] virtual Traits traits() const = 0;

  /// Products leave out the most when their rows and columns are in the order of these keys.
  [[nodiscard]] virtual Index order_key(Index i) const { return i; }

  virtual void diagonal(Indices rows, double* out, Meter& meter) const = 0;
  [[nodiscard]] virtual RowRounding rounding(Index i, Precision precision) const = 0;
  [[nodiscard]] virtual double magnitude(Index j) const = 0;

  virtual void block(Indices rows, Indices columns, RowPointers<float> out, Meter& meter) const = 0;
  virtual void block(Indices rows, Indices columns, RowPointers<double> out,
                     Meter& meter) const = 0;
  /// Returns the number of entries that it did not have to compute.
  virtual Index product(Indices rows, Indices columns, Precision precision, ProductArrays arrays,
                        Meter& meter) const = 0;

  // The rest is for speed in float32, and a source need offer none of it.

  struct Packing {
    Index bytes_per_column;
    Index rows_at_once;  ///< Fewer take almost as long.
    bool is_slow;        ///< Beside copying a kernel row that has been kept.
  };
  [[nodiscard]] virtual std::optional<Packing> packing() const { return std::nullopt; }
  /// Only if it has a packing. The result borrows the source.
  [[nodiscard]] virtual std::unique_ptr<const PackedColumns> pack(Indices /*columns*/) const {
    return nullptr;
  }

  /// A source that has the same entries, to their rounding, and the memory that it adds. It is null
  /// if there is none in `most_bytes`.
  struct Faster {
    std::shared_ptr<const Source> source{};
    Index bytes = 0;
  };
  /// One that computes in integers.
  [[nodiscard]] virtual Faster in_integers(Index /*most_bytes*/) const { return {}; }
  /// One of those rows alone, numbered in that order, and side by side in memory.
  [[nodiscard]] virtual Faster compact(Indices /*rows*/, Index /*most_bytes*/) const { return {}; }
};

/// Computes a built-in kernel on the SIMD tiles. Whether its products should skip tiles is judged
/// as if it had `scale` times its points: 0 is for one that will be asked only for blocks.
[[nodiscard]] std::shared_ptr<const Source> tile_source(Points points, Meter& meter,
                                                        Index scale = 1);

}  // namespace mercer

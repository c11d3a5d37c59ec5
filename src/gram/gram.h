/// The Gram operator: the only way by which solvers reach the kernel matrix K.
///
/// It gives blocks, products and the diagonal. Every entry that it computes is charged to the meter
/// first, so any call may throw Interrupted; the operator stays usable. One operator serves one
/// solver at a time, and views of it may run at once.
#pragma once

#include <memory>
#include <span>
#include <variant>
#include <vector>

#include "compute/buffer_pool.h"
#include "compute/meter.h"
#include "gram/column_cache.h"
#include "gram/kernel_row_maker.h"
#include "gram/source.h"

namespace mercer {

/// Products with several vectors, one after another.
struct Product {
  std::vector<double> values;
  std::vector<double> variances;  ///< Of each value's rounding error (rounding.h).
  double left_out = 0;            ///< Skipped entries changed no value by more than this.
};

/// Whether a product's columns are likely to be wanted again, and so are worth caching.
enum class Reuse { likely, unlikely };

class Gram {
 public:
  Gram(std::shared_ptr<const Source> source, Meter& meter);

  /// The operator of some of the rows, which shares whatever this one has retained.
  [[nodiscard]] Gram view(Indices rows, Meter& meter) const;

  /// The same operator, made ready in at most `bytes` for float32 kernel rows of views that consist
  /// of whole groups of rows. Group g is from starts[g] up to starts[g + 1]. Its views also pass on
  /// their caches' memory. `bytes` is reduced by what it takes.
  [[nodiscard]] Gram in_groups(Indices starts, Index& bytes) const;

  [[nodiscard]] Index size() const { return std::ssize(ids_); }
  [[nodiscard]] Meter& meter() const { return *meter_; }
  [[nodiscard]] Source::Traits traits() const { return source_->traits(); }
  [[nodiscard]] RowRounding rounding(Index i, Precision precision) const {
    return source_->rounding(ids_[i], precision);
  }
  [[nodiscard]] double magnitude(Index j) const { return source_->magnitude(ids_[j]); }
  /// What a block of that shape costs at most.
  [[nodiscard]] Index cost(Index rows, Index columns) const {
    return traits().is_free ? 0 : rows * columns;
  }

  /// Products skip the most in a view whose rows are in the order of these keys.
  [[nodiscard]] Index order_key(Index i) const { return source_->order_key(ids_[i]); }

  [[nodiscard]] const std::vector<double>& diagonal();

  /// out[i][j] = K(rows[i], columns[j]), computed in T.
  template <Real T>
  void block(Indices rows, Indices columns, RowPointers<T> out);

  /// out[i] receives K(i, j) for j ≤ i, and must have room up to a multiple of `step`. A smaller
  /// step wastes fewer entries above the diagonal, in more and smaller blocks.
  template <Real T>
  void lower_triangle(RowPointers<T> out, Index step = triangle_step);
  static constexpr Index triangle_step = 32;
  /// The most that it costs: the triangle, and the rest of the small squares along the diagonal.
  [[nodiscard]] static Index triangle_cost(Index size, Index step = triangle_step);

  /// K(rows, columns) times each of the vectors, which have an element for each column.
  /// Entries may be skipped, and are then not counted, if that changes no value by over
  /// `tolerance`.
  [[nodiscard]] Product product(Indices rows, Indices columns, std::span<const double> vectors,
                                Precision precision, Reuse reuse = Reuse::likely,
                                double tolerance = 0);

  /// Computes one triangle and keeps the whole matrix. All is free after that.
  void retain(Index step = triangle_step, Precision precision = Precision::float64);

  /// From now on, products in that precision keep the columns that they compute, within `bytes`.
  /// A kept column is computed on all the rows, whichever were asked for. An earlier cache in that
  /// precision stays as it is, unless `bytes` is 0.
  void cache_columns(Index bytes, Precision precision);

  /// Makes float32 faster with up to `bytes`, if it can: the columns of a cache, or else products.
  /// Returns what that holds. Only the first call does anything.
  Index speed_up(Index bytes, bool for_cache);
  [[nodiscard]] Index held_bytes() const { return held_bytes_.value_or(0); }

  /// If the float32 cache has room for every kernel row, and makes them fast: how many to ask for
  /// at once.
  [[nodiscard]] std::optional<Index> rows_at_once() const;
  /// Then, out[k] receives the kernel row of rows[k], which lasts as long as the cache. It is
  /// aligned for SIMD, and padded with zeros to `row_stride`.
  void kernel_rows(Indices rows, std::span<const float*> out);
  [[nodiscard]] Index row_stride() const { return ColumnCache<float>::stride(size()); }

  /// Aligned memory for a solver, which the next view may have when it is let go.
  [[nodiscard]] std::shared_ptr<void> borrow(Index bytes) const;

 private:
  Gram(std::shared_ptr<const Source> source, Meter& meter, std::vector<Index> ids);

  // The three parts of `speed_up`.
  Index use_integers(Index bytes);
  Index compact(Index bytes);
  Index pack(Index bytes);

  void charge(Index evaluations);
  template <Real T>
  void cache_missing(ColumnCache<T>& cache, Indices columns);
  template <Real T>
  Index add_cached(ColumnCache<T>& cache, Indices rows, Indices columns, ProductArrays arrays);
  Index add_computed(Indices rows, Indices columns, Precision precision, ProductArrays arrays);

  std::shared_ptr<const Source> source_;
  Meter* meter_;
  std::vector<Index> ids_;  ///< The source's number for each row.
  std::vector<double> diagonal_;
  std::shared_ptr<KernelRowMaker> row_maker_;
  std::vector<Index> groups_;        ///< The row maker's that this is made of, once it uses them.
  std::optional<Index> held_bytes_;  ///< By `speed_up`.
  std::shared_ptr<BufferPool> pool_;
  std::variant<std::monostate, ColumnCache<float>, ColumnCache<double>> cache_;
};

}  // namespace mercer

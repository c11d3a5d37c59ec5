/// Rows of a matrix, made ready for a geometry.
///
/// A dense layout keeps no copy unless it is compact: rows are shifted and scaled as each strip or
/// panel is loaded. A sparse layout keeps its own non-zeros, split into head and tail.
///
/// Under a composite kernel, each factor has its own points, on a copy of its features unless those
/// are the rows themselves. A kernel of one factor is just those points.
#pragma once

#include <mercer/kernels.h>
#include <mercer/matrix.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "compute/buffer.h"
#include "compute/tiles.h"
#include "gram/quantised_rows.h"
#include "kernels/composite.h"
#include "kernels/geometry.h"

namespace mercer {

class Points {
 public:
  /// The given rows of x, which must outlive this, under a geometry chosen for them.
  /// Throws std::overflow_error if the kernel's values on them leave float64.
  Points(const MatrixView& x, std::vector<Index> rows, const Kernel& kernel,
         Copying copying = Copying::allowed);
  Points(const MatrixView& x, std::vector<Index> rows, const KernelRules& rules);
  /// Further rows, to be compared with those of `reference`.
  Points(const MatrixView& x, std::vector<Index> rows, const Points& reference);

  /// Some of `whole`, in that order and compact: side by side in memory, and ready in float32.
  Points(const Points& whole, Indices chosen);

  /// The same points, whose float32 entries are computed from their quantised rows.
  [[nodiscard]] Points with(std::shared_ptr<const QuantisedRows> quantised) const;
  /// Null unless entries in T are computed from those.
  template <Real T>
  [[nodiscard]] const QuantisedRows* quantised() const {
    return std::is_same_v<T, float> ? quantised_.get() : nullptr;
  }

  struct TailEntry {
    Index column;
    double value;  ///< Scaled.
  };

  [[nodiscard]] Index count() const { return std::ssize(rows_); }
  [[nodiscard]] const Geometry& geometry() const { return *geometry_; }
  [[nodiscard]] const MatrixView& matrix() const { return x_; }
  /// Whether that is a copy, which a map has made of the rows.
  [[nodiscard]] bool is_mapped() const { return map_ != nullptr; }
  [[nodiscard]] Index matrix_row(Index i) const { return rows_[i]; }
  [[nodiscard]] std::vector<Index> matrix_rows(Indices points) const {
    return gather(rows_, points);
  }
  /// Those of each factor, if the geometry is a sum.
  [[nodiscard]] const std::vector<Points>& factors() const { return factors_; }
  /// If it is not.
  [[nodiscard]] double size(Index i) const { return sizes_[i]; }
  [[nodiscard]] Geometry::Sizes sizes(Index i) const {
    const Index count = geometry_->sizes_per_row();
    return {sizes_.data() + i * count, static_cast<std::size_t>(count)};
  }
  [[nodiscard]] bool suits_float32() const;
  [[nodiscard]] RowRounding rounding(Index i, Precision precision) const;

  /// The part of an entry's accumulator that depends on point i alone, as a row or as a column.
  [[nodiscard]] double row_term(Index i) const {
    if (!geometry_->decays) return 0;
    if (geometry_->metric == Metric::dot) return -sizes_[i] / 2;
    if (geometry_->is_sparse) return -sizes_[i];
    return beyond_.empty() ? 0 : -beyond_[i];
  }
  [[nodiscard]] double column_term(Index i) const;

  /// Under a normaliser, point i's entries in Norms.
  [[nodiscard]] double norm_factor(Index i) const;
  [[nodiscard]] int norm_exponent(Index i) const { return -std::ilogb(scales_[i]); }

  /// Writes the features of point i that are in the panels, shifted and scaled.
  template <Real T>
  void write_features(const TileRoutines<T>& routines, Index i, T* out) const;

  /// Those of a rising run of points, one after another, if they are kept so. Otherwise null.
  template <Real T>
  [[nodiscard]] const T* ready_features(Indices run) const {
    if constexpr (std::is_same_v<T, float>) {
      const auto has_gap = [](Index i, Index next) { return next != i + 1; };
      if (ready_ && std::ranges::adjacent_find(run, has_gap) == run.end()) {
        return ready_->data() + run.front() * geometry_->depth();
      }
    }
    return nullptr;
  }

  /// One of those features.
  [[nodiscard]] double feature(Index i, Index f) const;

  template <Real T>
  [[nodiscard]] SparseRow<T> head(Index i) const {
    const Index begin = split_->head_offsets[i];
    return {std::get<std::vector<T>>(split_->head_values).data() + begin,
            split_->head_slots.data() + begin, split_->head_offsets[i + 1] - begin};
  }
  [[nodiscard]] std::span<const TailEntry> tail(Index i) const {
    const TailEntry* entries = split_->tail.data();
    return {entries + split_->tail_offsets[i], entries + split_->tail_offsets[i + 1]};
  }

  /// From point i to `other`'s point j, summed from the differences of the rows as they are stored.
  [[nodiscard]] double distance(Index i, const Points& other, Index j) const;

  /// A bound on the bytes that a point takes, for a row of x with the mean number of non-zeros.
  [[nodiscard]] static Index bytes_per_point(const MatrixView& x, const Geometry& geometry);

 private:
  Points(const MatrixView& x, std::vector<Index> rows, const Composite& kernel, Index factor,
         Copying copying);

  struct Split {
    std::vector<Index> head_offsets;
    std::vector<std::uint32_t> head_slots;
    std::tuple<std::vector<float>, std::vector<double>> head_values;
    std::vector<Index> tail_offsets;
    std::vector<TailEntry> tail;
  };

  [[nodiscard]] double scale(Index i) const {
    return scales_.empty() ? geometry_->scale : scales_[i];
  }
  void map_rows();
  void choose_geometry(const KernelRules& rules, Indices names, Copying copying);
  /// Of a sample of the pairs, those that would be mended.
  [[nodiscard]] double close_share() const;
  void gather_sizes();
  void prepare();
  void choose_scales();
  void measure_dense();
  void split_sparse();
  void copy_sparse(const Split& whole, Indices chosen);
  template <class Head, class Tail>
  void split_row(Index i, Head&& on_head, Tail&& on_tail) const;
  template <Real T>
  double shift_row(const TileRoutines<T>& routines, Index i, T* out) const;

  MatrixView x_;
  std::vector<Index> rows_;
  std::shared_ptr<const FeatureMap> map_;
  Matrix features_;  ///< What that made of the rows, which x_ and rows_ then refer to.
  std::vector<Points> factors_;
  std::shared_ptr<const Geometry> geometry_;
  std::vector<double> scales_;  ///< Under a normaliser only.
  std::vector<double> sizes_;
  double largest_size_ = 0;
  bool has_moderate_sum_ = false;  ///< A sum's values are in a range that suits float32.
  /// Dense layout: the size of the columns beyond the panels', if x has any.
  std::vector<double> beyond_;
  std::shared_ptr<Buffer<float>> ready_;  ///< Dense layout: the features, if it is compact.
  std::shared_ptr<const Split> split_;    ///< Sparse layout.
  std::shared_ptr<const QuantisedRows> quantised_;
};

/// What the points of a kernel that has a formula will cost, judged from some rows.
struct PointsCost {
  Index bytes = 0;  ///< For each point.
  Index depth = 0;
  bool has_tail = false;
  double cycles = 0;  ///< For each entry.
};
[[nodiscard]] PointsCost cost_of_points(const Kernel& kernel, const MatrixView& x, Indices rows,
                                        Copying copying = Copying::allowed);

}  // namespace mercer

#include <algorithm>

#include "gram/linear.h"
#include "gram/locality.h"
#include "gram/packed_panels.h"
#include "gram/quantised_rows.h"
#include "gram/symmetric_product.h"
#include "gram/tile_loops.h"

namespace mercer {
namespace {

/// Whether what most rows have in rare columns is not small beside the largest row.
bool are_far_from_parallel(const Points& points) {
  if (!points.geometry().has_tail) return false;
  double largest = 0;
  for (Index i = 0; i < points.count(); ++i) largest = std::max(largest, points.size(i));
  Index apart = 0;
  for (Index i = 0; i < points.count(); ++i) {
    int large = 0;  // One rare column could be all that two rows have.
    for (const auto& entry : points.tail(i))
      large += 1e4 * entry.value * entry.value > largest ? 1 : 0;
    apart += large >= 3 ? 1 : 0;
  }
  return 2 * apart > points.count();
}

/// Of the features of a compact point.
Index compact_bytes(const Points& points) {
  const Geometry& geometry = points.geometry();
  if (geometry.is_sparse) return Points::bytes_per_point(points.matrix(), geometry);
  if (!geometry.is_sum()) return bytes_of<float> * geometry.depth();
  Index bytes = 0;
  for (const Points& factor : points.factors()) bytes += 32 + compact_bytes(factor);
  return bytes;
}

class TileSource final : public Source {
 public:
  TileSource(Points points, Meter& meter, Index scale)
      : points_(std::move(points)), locality_(Locality::of(points_, meter, scale)) {}
  TileSource(Points points, std::optional<Locality> locality)
      : points_(std::move(points)), locality_(std::move(locality)) {}

  [[nodiscard]] Traits traits() const override {
    return {.size = points_.count(),
            .is_free = false,
            .has_free_diagonal = geometry().has_free_diagonal(),
            .fastest = suits_float32_ ? Precision::float32 : Precision::float64,
            .cycles_per_entry = geometry().cycles,
            .has_cheap_products = is_linear_,
            .has_symmetric_products = !is_linear_,
            .may_skip = locality_.has_value()};
  }
  [[nodiscard]] Index order_key(Index i) const override {
    return locality_ ? locality_->place(i) : i;
  }
  void diagonal(Indices rows, double* out, Meter& /*meter*/) const override {
    for (const Index i : rows) *out++ = geometry().diagonal(points_.sizes(i));
  }
  [[nodiscard]] RowRounding rounding(Index i, Precision precision) const override {
    return points_.rounding(i, is_linear_ ? Precision::float64 : precision);
  }
  [[nodiscard]] double magnitude(Index j) const override {
    return geometry().magnitude(points_.sizes(j));
  }

  void block(Indices rows, Indices columns, RowPointers<float> out, Meter& meter) const override {
    write_tiles({points_, rows}, {points_, columns}, out, meter);
  }
  void block(Indices rows, Indices columns, RowPointers<double> out, Meter& meter) const override {
    write_tiles({points_, rows}, {points_, columns}, out, meter);
  }
  Index product(Indices rows, Indices columns, Precision precision, ProductArrays arrays,
                Meter& meter) const override {
    if (is_linear_) {
      add_linear_products(points_.matrix(), points_.matrix_rows(rows), points_.matrix_rows(columns),
                          arrays);
      return std::max<Index>(
          0, std::ssize(rows) * std::ssize(columns) - std::ssize(rows) - std::ssize(columns));
    }
    const bool may_skip = locality_ && arrays.negligible > 0;
    if (arrays.count == 1 && !may_skip && std::ranges::equal(rows, columns)) {
      return precision == Precision::float32
                 ? multiply_symmetric<float>(points_, rows, arrays, meter)
                 : multiply_symmetric<double>(points_, rows, arrays, meter);
    }
    return multiply_tiles({points_, rows}, {points_, columns}, locality_, precision, arrays, meter);
  }

  [[nodiscard]] std::optional<Packing> packing() const override {
    if (!suits_float32_) return std::nullopt;
    return panel_packing(points_);
  }
  [[nodiscard]] std::unique_ptr<const PackedColumns> pack(Indices columns) const override {
    return pack_panels(points_, columns);
  }

  [[nodiscard]] Faster in_integers(Index most_bytes) const override {
    const Index fixed = bytes_to_copy(points_.count());
    if (points_.quantised<float>() != nullptr) return {};
    const std::shared_ptr<const QuantisedRows> quantised =
        QuantisedRows::of(points_, most_bytes - fixed);
    if (!quantised) return {};
    return {std::make_shared<TileSource>(points_.with(quantised), locality_),
            fixed + quantised->bytes()};
  }
  [[nodiscard]] Faster compact(Indices rows, Index most_bytes) const override {
    const Index bytes = bytes_to_copy(std::ssize(rows)) + compact_bytes(points_) * std::ssize(rows);
    const bool is_ready = points_.quantised<float>() != nullptr || is_linear_ ||
                          (geometry().is_sparse && std::ranges::is_sorted(rows));
    if (is_ready || bytes > most_bytes) return {};
    return {std::make_shared<TileSource>(
                Points(points_, rows),
                locality_ ? std::optional(locality_->subset(rows)) : std::nullopt),
            bytes};
  }

 private:
  /// Of that many points and their locality, without their features.
  [[nodiscard]] Index bytes_to_copy(Index count) const {
    return 48 * count + (locality_ ? points_.count() * geometry().depth() / 2 : 0);
  }
  [[nodiscard]] const Geometry& geometry() const { return points_.geometry(); }

  Points points_;
  bool is_linear_ = geometry().is_linear && suits_primal_weights(points_.matrix());
  /// The linear kernel's products are in float64 whatever is asked, so nothing would tell its
  /// solver that float32 blocks had cancelled.
  bool suits_float32_ = points_.suits_float32() && (!is_linear_ || are_far_from_parallel(points_));
  std::optional<Locality> locality_;
};

}  // namespace

std::shared_ptr<const Source> tile_source(Points points, Meter& meter, Index scale) {
  return std::make_shared<TileSource>(std::move(points), meter, scale);
}

}  // namespace mercer

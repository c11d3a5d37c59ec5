#include "gram/packed_panels.h"

#include <algorithm>
#include <optional>

#include "compute/parallel.h"
#include "gram/strip.h"

namespace mercer {
namespace {

class PackedPanels final : public PackedColumns {
 public:
  PackedPanels(const Points& points, Indices columns)
      : points_(points),
        length_(run_length(points.geometry(), std::ssize(columns))),
        runs_(ceil_div(std::ssize(columns), length_)) {
    parallel_for(std::ssize(columns), length_, [&](Index begin, Index end) {
      runs_[begin / length_].emplace(points, columns.subspan(begin, end - begin));
    });
  }

  void write(Indices rows, RowPointers<float> out, Index start, Meter& meter) const override {
    const Index strips = ceil_div(std::ssize(rows), strip_rows);
    const double cycles = points_.geometry().cycles *
                          static_cast<double>(length_ * std::min(strip_rows, std::ssize(rows)));
    // A run's strips come one after another, so that its panels stay in the cache.
    parallel_for(strips * std::ssize(runs_), grain_for(static_cast<Index>(cycles)),
                 [&](Index begin, Index end) {
                   if (begin > 0) meter.check();
                   Strip<float> strip(points_, runs_.front()->routines(),
                                      std::min(strip_rows, std::ssize(rows)));
                   for (Index k = begin; k < end; ++k) {
                     const Index row = k % strips * strip_rows;
                     strip.load(rows.subspan(row, std::min(strip_rows, std::ssize(rows) - row)));
                     strip.write(*runs_[k / strips],
                                 {out.data() + row, start + k / strips * length_, false});
                   }
                 });
  }

 private:
  /// Equal runs that fit in the L2 cache, if they can.
  static Index run_length(const Geometry& geometry, Index columns) {
    const Index most =
        std::max(widest_panel, Panels<float>::most_columns(geometry) / (geometry.has_tail ? 1 : 4));
    const Index runs = std::max<Index>(1, ceil_div(columns, most));
    return round_up(std::max<Index>(1, ceil_div(columns, runs)), widest_panel);
  }

  const Points& points_;
  Index length_;
  std::vector<std::optional<Panels<float>>> runs_;
};

}  // namespace

std::unique_ptr<const PackedColumns> pack_panels(const Points& points, Indices columns) {
  return std::make_unique<const PackedPanels>(points, columns);
}

Source::Packing panel_packing(const Points& points) {
  const Geometry& geometry = points.geometry();
  if (geometry.is_sum()) {
    Source::Packing total{0, 1, false};
    for (const Points& factor : points.factors()) {
      const Source::Packing own = panel_packing(factor);
      total = {total.bytes_per_column + own.bytes_per_column,
               std::max(total.rows_at_once, own.rows_at_once), total.is_slow || own.is_slow};
    }
    total.bytes_per_column = std::max(total.bytes_per_column, bytes_of<float>);
    return total;
  }
  const QuantisedRows* quantised = points.quantised<float>();
  const bool is_sparse = geometry.is_sparse && quantised == nullptr;
  const Index depth = quantised != nullptr ? quantised->depth() : geometry.depth();
  const Index index =
      is_sparse && geometry.has_tail ? Points::bytes_per_point(points.matrix(), geometry) : 0;
  // Rows that share a pass over dense panels come in the sixes that fill the registers.
  return {.bytes_per_column = bytes_of<float> * (depth + 3) + index * 3 / 2,
          .rows_at_once = is_sparse ? 1 : std::min(strip_rows, 6 * ceil_div(depth + 1, 160)),
          .is_slow = index > 0 || depth > 192};
}

}  // namespace mercer

#include "gram/tile_loops.h"

#include <algorithm>
#include <atomic>

#include "compute/parallel.h"
#include "gram/panels.h"
#include "gram/strip.h"

namespace mercer {
namespace {

/// Calls visit(panels, first column) for runs of columns that fit in the cache: one after another,
/// or in parallel.
template <Real T, class Visitor>
void for_each_run(Side columns, bool in_parallel, Visitor&& visit) {
  const Index count = std::ssize(columns.indices);
  const Index most = Panels<T>::most_columns(columns.points.geometry()) / (in_parallel ? 8 : 1);
  const Index runs = ceil_div(count, most);
  const Index length = round_up(ceil_div(count, std::max<Index>(runs, 1)), widest_panel);
  parallel_for(
      count, in_parallel ? std::max(length, widest_panel) : count + 1, [&](Index begin, Index end) {
        for (Index first = begin; first < end; first += length) {
          const Indices run = columns.indices.subspan(first, std::min(length, end - first));
          visit(Panels<T>(columns.points, run), first);
        }
      });
}

/// Calls visit(a strip to load, its rows, the first one's position) for the strips of `rows`, in
/// parallel.
template <Real T, class Visitor>
void for_each_strip(Side rows, const Panels<T>& panels, Meter& meter, Visitor&& visit) {
  const double cycles =
      rows.points.geometry().cycles * static_cast<double>(strip_rows * panels.columns());
  const Index grain = strip_rows * grain_for(static_cast<Index>(cycles / 4));
  parallel_for(std::ssize(rows.indices), grain, [&](Index begin, Index end) {
    meter.check();
    Strip<T> strip(rows.points, panels.routines(), std::min(strip_rows, end - begin));
    for (Index first = begin; first < end; first += strip_rows) {
      visit(strip, rows.indices.subspan(first, std::min(strip_rows, end - first)), first);
    }
  });
}

template <Real T>
Index multiply_in(Side rows, Side columns, const std::optional<Locality>& locality,
                  ProductArrays arrays, Meter& meter) {
  std::atomic<Index> skipped = 0;
  for_each_run<T>(columns, false, [&](const Panels<T>& panels, Index column) {
    const Coefficients<T> coefficients(panels.columns(), arrays.vectors.data() + column,
                                       arrays.count, std::ssize(columns.indices));
    std::optional<Locality::Screen> screen;
    if (locality && arrays.negligible > 0) {
      screen.emplace(*locality, columns.points, columns.indices.subspan(column, panels.columns()),
                     panels.routines().width, arrays.negligible);
    }
    for_each_strip(rows, panels, meter, [&](Strip<T>& strip, Indices own, Index row) {
      std::vector<char> is_needed;
      if (screen) {
        const Index needed = screen->find_needed(own, is_needed);
        skipped += std::ssize(own) * (panels.columns() - needed);
        if (needed == 0) return;
      }
      strip.load(own);
      strip.add_products(panels, coefficients, arrays.sums + row, arrays.squares + row,
                         std::ssize(rows.indices), is_needed);
    });
  });
  return skipped;
}

}  // namespace

template <Real T>
void write_tiles(Side rows, Side columns, RowPointers<T> out, Meter& meter) {
  // For a few long rows it is cheaper to pack those and transpose the entries than to pack all the
  // columns' features, unless they would leave most of a panel empty.
  const std::size_t height = rows.indices.size();
  const std::size_t width = columns.indices.size();
  const double cycles = rows.points.geometry().cycles;
  const bool is_thin = height <= 8 && width > 1024 && cycles <= Source::Traits::cheap_cycles;
  const bool transposed =
      !is_thin && 2 * height < width && static_cast<double>(height) < 32 * cycles;
  for_each_run<T>(transposed ? rows : columns, is_thin, [&](const Panels<T>& panels, Index column) {
    for_each_strip(
        transposed ? columns : rows, panels, meter, [&](Strip<T>& strip, Indices own, Index row) {
          strip.load(own);
          strip.write(panels, transposed ? BlockOutput<T>{out.data() + column, row, true}
                                         : BlockOutput<T>{out.data() + row, column, false});
        });
  });
}
template void write_tiles(Side, Side, RowPointers<float>, Meter&);
template void write_tiles(Side, Side, RowPointers<double>, Meter&);

Index multiply_tiles(Side rows, Side columns, const std::optional<Locality>& locality,
                     Precision precision, ProductArrays arrays, Meter& meter) {
  return precision == Precision::float32
             ? multiply_in<float>(rows, columns, locality, arrays, meter)
             : multiply_in<double>(rows, columns, locality, arrays, meter);
}

}  // namespace mercer

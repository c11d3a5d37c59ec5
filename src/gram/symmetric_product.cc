#include "gram/symmetric_product.h"

#include <algorithm>

#include "compute/dense.h"
#include "compute/parallel.h"
#include "gram/strip.h"

namespace mercer {

template <Real T>
Index multiply_symmetric(const Points& points, Indices ids, ProductArrays arrays, Meter& meter) {
  const Index n = std::ssize(ids);
  const Index length = std::min<Index>(Panels<T>::most_columns(points.geometry()), 1024);
  const Coefficients<T> vector(n, arrays.vectors.data(), 1, n);
  const double unit = vector.unit(0);
  Index skipped = 0;
  for (Index column = 0; column < n; column += length) {
    const Panels<T> panels(points, ids.subspan(column, std::min(length, n - column)));
    const Coefficients<T> coefficients(panels.columns(), arrays.vectors.data() + column, 1, n);
    const Index below = column + panels.columns();
    // A piece has its own mirror sums, which are added up in a fixed order.
    const Index grain = strip_rows * ceil_div(n - column, 128 * strip_rows);
    const Index own_pieces = ceil_div(panels.columns(), grain);
    const Index padded = panels.padded_columns();
    std::vector<std::vector<double>> mirrors(ceil_div(n - below, grain));
    parallel_for(own_pieces + std::ssize(mirrors), 1, [&](Index piece, Index) {
      const bool is_own = piece < own_pieces;
      const Index begin = is_own ? column + piece * grain : below + (piece - own_pieces) * grain;
      const Index end = std::min(begin + grain, is_own ? below : n);
      std::vector<double> sums(2 * padded);
      Strip<T> strip(points, panels.routines());
      for (Index row = begin; row < end; row += strip_rows) {
        meter.check();
        const Mirror<T> mirror{vector.vector(0) + row, sums.data(), sums.data() + padded};
        strip.load(ids.subspan(row, std::min(strip_rows, end - row)));
        strip.add_products(panels, coefficients, arrays.sums + row, arrays.squares + row, n, {},
                           is_own ? nullptr : &mirror);
      }
      if (!is_own) mirrors[piece - own_pieces] = std::move(sums);
    });
    for (const std::vector<double>& sums : mirrors) {
      add_scaled(arrays.sums + column, unit, sums.data(), panels.columns());
      add_scaled(arrays.squares + column, unit * unit, sums.data() + padded, panels.columns());
    }
    skipped += (n - below) * panels.columns();
  }
  return skipped;
}
template Index multiply_symmetric<float>(const Points&, Indices, ProductArrays, Meter&);
template Index multiply_symmetric<double>(const Points&, Indices, ProductArrays, Meter&);

}  // namespace mercer

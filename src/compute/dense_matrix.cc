#include "compute/dense_matrix.h"

#include <algorithm>

#include "compute/parallel.h"
#include "compute/tiles.h"

namespace mercer {
namespace {

// A task's part of A stays in L2 while each panel is packed and used.
constexpr Index task_rows = 192;
constexpr Index task_columns = 128;
constexpr Index task_depth = 192;

/// Packs `depth` rows from `row`, and `count` columns from `column`, of the multiplier.
void pack_panel(const Multiplier& multiplier, Index row, Index depth, Index column, Index count,
                Index width, double* panel) {
  const auto [b, is_transposed, factor] = multiplier;
  if (count < width) std::fill_n(panel, depth * width, 0.0);
  if (is_transposed) {
    for (Index j = 0; j < count; ++j) {
      const double* source = b[column + j] + row;
      for (Index f = 0; f < depth; ++f) panel[f * width + j] = factor * source[f];
    }
    return;
  }
  for (Index f = 0; f < depth; ++f) {
    const double* source = b[row + f] + column;
    std::copy_n(source, count, panel + f * width);
  }
  for (Index e = 0; factor != 1 && e < depth * width; ++e) panel[e] *= factor;
}

}  // namespace

DenseMatrix::DenseMatrix(Index rows, Index columns)
    : rows_(rows), columns_(columns), values_(rows * stride_for(columns)) {
  const Rectangle<double> own = all();
  parallel_for(rows, grain_for(own.stride / 4), [&](Index begin, Index end) {
    std::fill_n(own[begin], (end - begin) * own.stride, 0.0);
  });
}

DenseMatrix::DenseMatrix(Rectangle<const double> values)
    : DenseMatrix(values.rows, values.columns) {
  copy_rows(values, all());
}

void copy_rows(Rectangle<const double> from, Rectangle<double> to) {
  for (Index i = 0; i < from.rows; ++i) std::copy_n(from[i], from.columns, to[i]);
}

DenseMatrix transposed(Rectangle<const double> a) {
  DenseMatrix result(a.columns, a.rows);
  const Rectangle<double> out = result.all();
  constexpr Index together = 16;
  parallel_for(a.rows, together * grain_for(together * a.columns), [&](Index from, Index to) {
    for (Index first = from; first < to; first += together) {
      for (Index j = 0; j < a.columns; ++j) {
        for (Index i = first; i < std::min(first + together, to); ++i) out[j][i] = a[i][j];
      }
    }
  });
  return result;
}

void add_product(Rectangle<double> c, Rectangle<const double> a, const Multiplier& multiplier,
                 const std::function<void()>& check) {
  const TileRoutines<double>& routines = tile_routines<double>();
  const Index width = routines.width;
  const Index across = ceil_div(c.columns, task_columns);
  parallel_for(ceil_div(c.rows, task_rows) * across, 1, [&](Index task, Index) {
    const Index top = task / across * task_rows;
    const Index left = task % across * task_columns;
    const Index rows = std::min(task_rows, c.rows - top);
    const Index right = std::min(left + task_columns, c.columns);
    Buffer<double> panel(task_depth * width);
    for (Index f = 0; f < a.columns; f += task_depth) {
      check();
      const Index depth = std::min(task_depth, a.columns - f);
      for (Index j = left; j < right; j += width) {
        pack_panel(multiplier, f, depth, j, std::min(width, right - j), width, panel.data());
        routines.accumulate(Metric::dot, {a[top] + f, a.stride, depth}, panel.data(), {},
                            {c[top] + j, rows, c.stride});
      }
    }
  });
}

DenseMatrix product_of(Rectangle<const double> a, const Multiplier& multiplier,
                       const std::function<void()>& check) {
  DenseMatrix c(a.rows, multiplier.is_transposed ? multiplier.b.rows : multiplier.b.columns);
  add_product(c.all(), a, multiplier, check);
  return c;
}

}  // namespace mercer

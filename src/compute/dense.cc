#include "compute/dense.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "compute/parallel.h"

namespace mercer {
namespace {

constexpr Index outer_run = 256;

}  // namespace

template <Real T>
PackedRows<T>::PackedRows(std::span<const T* const> rows, Index depth,
                          std::span<const double> diagonal)
    : routines_(tile_routines<T>()), depth_(depth), panels_(dense_block * depth) {
  const Index width = routines_.width;
  parallel_for(depth, 256, [&](Index begin, Index end) {
    for (Index j = 0; j < dense_block; ++j) {
      T* column = &panels_[j / width * width * depth + j % width];
      for (Index f = begin; f < end; ++f) {
        column[f * width] =
            j >= std::ssize(rows)
                ? 0
                : static_cast<T>(-rows[j][f] * (diagonal.empty() ? 1 : diagonal[f]));
      }
    }
  });
}

template <Real T>
void PackedRows<T>::subtract(const T* a, Index a_stride, Tile<T> c) const {
  constexpr Index run = 512;  // This much of A and of the panels stays in L2.
  const Index width = routines_.width;
  for (Index f = 0; f < depth_; f += run) {
    for (Index j = 0; j < dense_block; j += width) {
      routines_.accumulate(Metric::dot, {a + f, a_stride, std::min(run, depth_ - f)},
                           &panels_[j * depth_ + f * width], {}, {c.values + j, c.rows, c.stride});
    }
  }
}

template class PackedRows<float>;
template class PackedRows<double>;

void divide_by_triangle(double* row, const double* pivots, std::span<const double> signs) {
  const Index count = std::ssize(signs);
  for (Index j = 0; j < count; ++j) {
    const double* column = pivots + j * dense_block;
    const double x = row[j] / column[j];
    add_scaled(row + j + 1, -x, column + j + 1, count - j - 1);
    row[j] = x * signs[j];
  }
}

template <Real T>
void divide_by_triangle(Tile<T> rows, const T* pivots, std::span<const double> signs) {
  const TileRoutines<T>& routines = tile_routines<T>();
  const Index width = routines.width;
  const Index depth = std::ssize(signs);
  Buffer<T> panel(depth * width);
  for (Index first = 0; first < rows.rows; first += width) {
    const Index count = std::min(width, rows.rows - first);
    T* values = rows.values + first * rows.stride;
    for (Index i = 0; i < width; ++i) {
      for (Index j = 0; j < depth; ++j)
        panel[j * width + i] = i < count ? values[i * rows.stride + j] : 0;
    }
    routines.substitute(pivots, dense_block, depth, panel.data());
    for (Index i = 0; i < count; ++i) {
      for (Index j = 0; j < depth; ++j)
        values[i * rows.stride + j] = panel[j * width + i] * static_cast<T>(signs[j]);
    }
  }
}
template void divide_by_triangle(Tile<float>, const float*, std::span<const double>);
template void divide_by_triangle(Tile<double>, const double*, std::span<const double>);

Cholesky::Cholesky(Index order)
    : order_(order), values_(bytes(order) / bytes_of<double>), rows_(order), signs_(order, 1) {
  for (Index i = 0, start = 0; i < order; start += stride(i++)) rows_[i] = &values_[start];
  parallel_for(order, dense_block, [&](Index begin, Index end) {
    std::fill_n(rows_[begin], (end - begin) * stride(begin), 0.0);
  });
}

Index Cholesky::bytes(Index order) {
  return bytes_of<double> * round_up(order, dense_block) * (stride(order) + dense_block + 8) / 2;
}

void Cholesky::factor(const std::function<void()>& check) {
  // Left-looking: a block of columns takes all its updates at once, and is then written only once.
  std::vector<double> pivots(dense_block * dense_block);
  for (Index first = 0; first < order_; first += dense_block) {
    const Index count = std::min(dense_block, order_ - first);
    const PackedRows<double> finished({rows_.data() + first, static_cast<std::size_t>(count)},
                                      first, signs_);
    const auto update = [&](Index begin, Index end) {
      check();
      finished.subtract(rows_[begin], stride(begin),
                        {rows_[begin] + first, end - begin, stride(begin)});
    };
    update(first, first + count);
    factor_square(first, count, pivots.data());
    const Index below = first + count;
    parallel_for(order_ - below, dense_block, [&](Index begin, Index end) {
      update(below + begin, below + end);
      divide_by_triangle<double>({rows_[below + begin] + first, end - begin, stride(below + begin)},
                                 pivots.data(), std::span(signs_).subspan(first, count));
    });
  }
}

void Cholesky::factor_square(Index first, Index count, double* transposed) {
  for (Index i = 0; i < count; ++i) {
    double* row = rows_[first + i] + first;
    divide_by_triangle(row, transposed, std::span(signs_).subspan(first, i));
    double pivot = row[i];
    for (Index j = 0; j < i; ++j) pivot -= signs_[first + j] * row[j] * row[j];
    // A pivot that is lost in rounding is held at that level, to keep the factor finite.
    const double least = std::numeric_limits<double>::epsilon() * std::abs(row[i]);
    signs_[first + i] = pivot < 0 ? -1 : 1;
    row[i] = pivot == 0 && least == 0 ? 1 : std::sqrt(std::max(std::abs(pivot), least));
    for (Index j = 0; j <= i; ++j) transposed[j * dense_block + i] = row[j];
  }
}

Index Cholesky::outer_product_bytes(Index length) {
  return bytes_of<double> * (outer_run + 16) * (length + dense_block * thread_count());
}

template <Real T>
void Cholesky::add_outer_products(std::span<const T* const> vectors, Index length,
                                  const double* weights, const std::function<void()>& check) {
  constexpr Index step = outer_run + 16;
  Buffer<T> transposed(length * step);
  std::vector<const T*> columns(length);
  for (Index j = 0; j < length; ++j) columns[j] = &transposed[j * step];
  for (Index first = 0; first < std::ssize(vectors) && length > 0; first += outer_run) {
    const Index run = std::min(outer_run, std::ssize(vectors) - first);
    parallel_for(length, dense_block, [&](Index begin, Index end) {
      for (Index i = 0; i < run; ++i) {
        for (Index j = begin; j < end; ++j) transposed[j * step + i] = vectors[first + i][j];
      }
    });
    std::vector<double> negated(run);
    for (Index i = 0; i < run; ++i) negated[i] = -weights[first + i];
    parallel_for(length, dense_block, [&](Index begin, Index end) {
      check();
      const PackedRows<T> packed({columns.data() + begin, columns.data() + end}, run, negated);
      Buffer<T> square(std::is_same_v<T, double> ? 0 : dense_block * dense_block);
      for (Index i = begin; i < length; i += dense_block) {
        const Index count = std::min(dense_block, length - i);
        if constexpr (std::is_same_v<T, double>) {
          packed.subtract(columns[i], step, {rows_[i] + begin, count, stride(i)});
        } else {
          std::fill_n(square.data(), count * dense_block, T{0});
          packed.subtract(columns[i], step, {square.data(), count, dense_block});
          for (Index k = 0; k < count; ++k) {
            add_scaled(rows_[i + k] + begin, 1, &square[k * dense_block], dense_block);
          }
        }
      }
    });
  }
}
template void Cholesky::add_outer_products(std::span<const float* const>, Index, const double*,
                                           const std::function<void()>&);
template void Cholesky::add_outer_products(std::span<const double* const>, Index, const double*,
                                           const std::function<void()>&);

bool Cholesky::is_definite() const { return std::ranges::count(signs_, -1) == 0; }

DenseMatrix Cholesky::inverse(const std::function<void()>& check) const {
  // Row i of this is L⁻¹eᵢ, which is 0 before its place i. So each strip of the inverse needs only
  // the columns from its own first row on.
  DenseMatrix roots(order_, round_up(order_, dense_block));
  DenseMatrix result(order_, order_);
  for (Index first = 0; first < order_; first += dense_block) {
    const Index count = std::min(dense_block, order_ - first);
    for (Index i = first; i < first + count; ++i) roots[i][i] = 1;
    solve_lower({roots[first], count, roots.all().stride}, check, first);
    const Rectangle<double> later = roots.all().with_columns(first, order_ - first);
    add_product(result.all().with_rows(0, first + count).with_columns(first, count),
                later.with_rows(0, first + count), {later.with_rows(first, count), true}, check);
  }
  for (Index i = 0; i < order_; ++i) {
    for (Index j = 0; j < i; ++j) result[i][j] = result[j][i];
  }
  return result;
}

void Cholesky::solve(double* x) const {
  solve_lower(x);
  for (Index i = 0; i < order_; ++i) x[i] *= signs_[i];
  solve_upper(x);
}

void Cholesky::solve_lower(double* x) const {
  for (Index i = 0; i < order_; ++i) x[i] = (x[i] - dot(rows_[i], x, i)) / rows_[i][i];
}

void Cholesky::solve_upper(double* x) const {
  for (Index i = order_ - 1; i >= 0; --i) {
    x[i] /= rows_[i][i];
    add_scaled(x, -x[i], rows_[i], i);
  }
}

void Cholesky::solve_lower(Tile<double> rows, const std::function<void()>& check,
                           Index from) const {
  std::vector<double> pivots(dense_block * dense_block);
  const std::vector<double> ones(dense_block, 1);
  for (Index first = from; first < order_; first += dense_block) {
    const Index count = std::min(dense_block, order_ - first);
    std::vector<const double*> pointers(count);
    for (Index i = 0; i < count; ++i) {
      pointers[i] = rows_[first + i] + from;
      for (Index j = 0; j <= i; ++j) pivots[j * dense_block + i] = rows_[first + i][first + j];
    }
    const PackedRows<double> finished(pointers, first - from);
    parallel_for(rows.rows, dense_block, [&](Index begin, Index end) {
      check();
      double* start = rows.values + begin * rows.stride;
      const Tile<double> tile{start + first, end - begin, rows.stride};
      finished.subtract(start + from, rows.stride, tile);
      divide_by_triangle(tile, pivots.data(), std::span(ones).first(count));
    });
  }
}

/// Element i is ‖L⁻¹·e_i‖².
std::vector<double> Cholesky::inverse_diagonal(const std::function<void()>& check) const {
  const Index width = stride(order_);
  Buffer<double> units(std::min(inverse_batch, order_) * width);
  std::vector<double> result(order_);
  for (Index first = 0; first < order_; first += inverse_batch) {
    const Index count = std::min(inverse_batch, order_ - first);
    std::fill_n(units.data(), count * width, 0.0);
    for (Index k = 0; k < count; ++k) units[k * width + first + k] = 1;
    solve_lower({units.data(), count, width}, check, first);
    for (Index k = 0; k < count; ++k) {
      const double* column = &units[k * width + first];
      result[first + k] = dot(column, column, order_ - first);
    }
  }
  return result;
}

}  // namespace mercer

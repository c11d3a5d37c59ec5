#include "gram/many_products.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "compute/dense.h"
#include "compute/parallel.h"
#include "kernels/kernels.h"

namespace mercer {
namespace {

constexpr Index band_rows = 384;
constexpr Index band_pieces = 16;

ManyProducts multiply_cheaply(Gram& gram, Rectangle<const double> vectors) {
  const std::vector<Index> all = all_indices(gram.size());
  const std::vector<double>& diagonal = gram.diagonal();
  ManyProducts result{{vectors.rows, gram.size()}, std::reduce(diagonal.begin(), diagonal.end())};
  for (Index j = 0; j < vectors.rows; ++j) {
    const Product one = gram.product(all, all, {vectors[j], all.size()}, Precision::float64);
    std::ranges::copy(one.values, result.values[j]);
  }
  return result;
}

/// Copies a square's lower triangle to its upper, and returns its mass.
double symmetrise(Rectangle<double> square) {
  double mass = 0;
  for (Index i = 0; i < square.rows; ++i) {
    double largest = 0;
    for (Index j = 0; j <= i; ++j)
      largest = std::max(largest, std::abs(square[j][i] = square[i][j]));
    mass += largest;
  }
  return mass;
}

/// A block gives sums in columns and its mirror image gives sums in rows, so that no block has to
/// be transposed. Bands of rows come one after another, and the threads share a band's columns.
class BlockMultiplier {
 public:
  BlockMultiplier(Gram& gram, Rectangle<const double> vectors)
      : gram_(gram),
        vectors_(vectors),
        columns_(transposed(vectors)),
        result_{{vectors.rows, gram.size()}, 0} {}

  ManyProducts run() {
    for (Index top = 0; top < gram_.size(); top += band_rows) {
      const Index height = std::min(band_rows, gram_.size() - top);
      const Index grain = band_rows * ceil_div(top + 1, band_rows * band_pieces);
      std::vector<DenseMatrix> sums(1 + ceil_div(top, grain));
      parallel_for(std::ssize(sums), 1, [&](Index piece, Index) {
        const Index left = piece == 0 ? top : (piece - 1) * grain;
        const Index right = piece == 0 ? top + height : std::min(left + grain, top);
        sums[piece] = add_piece(top, height, left, right);
      });
      for (Index piece = 1; piece < std::ssize(sums); ++piece) {
        for (Index i = 0; i < height; ++i) add_scaled(sums[0][i], 1, sums[piece][i], vectors_.rows);
      }
      for (Index j = 0; j < vectors_.rows; ++j) {
        for (Index i = 0; i < height; ++i) result_.values[j][top + i] += sums[0][i][j];
      }
    }
    return std::move(result_);
  }

 private:
  /// Adds the mirror image's products to the result, and returns the piece's own.
  DenseMatrix add_piece(Index top, Index height, Index left, Index right) {
    const auto check = [&] { gram_.meter().check(); };
    // A block stays in L2, unless the kernel is better asked for large ones.
    const Index step = left == top || gram_.traits().is_expensive ? band_rows : band_rows / 3;
    const Indices all(all_);
    DenseMatrix sums(height, vectors_.rows);
    DenseMatrix buffer(height, step);
    for (Index first = left; first < right; first += step) {
      const Index width = std::min(step, right - first);
      const Rectangle<double> block = buffer.all().with_columns(0, width);
      gram_.block<double>(all.subspan(top, height), all.subspan(first, width),
                          row_pointers(block.values, height, block.stride));
      if (left == top) {
        result_.mass += symmetrise(block);
      } else {
        add_product(result_.values.all().with_columns(first, width),
                    vectors_.with_columns(top, height), {block}, check);
      }
      add_product(sums.all(), block, {columns_.all().with_rows(first, width)}, check);
    }
    return sums;
  }

  Gram& gram_;
  Rectangle<const double> vectors_;
  DenseMatrix columns_;
  std::vector<Index> all_ = all_indices(gram_.size());
  ManyProducts result_;
};

}  // namespace

DenseMatrix whole_matrix(Gram& gram) {
  DenseMatrix square(gram.size(), gram.size());
  gram.lower_triangle<double>(row_pointers(square[0], gram.size(), square.all().stride));
  symmetrise(square.all());
  return square;
}

Index many_products_cost(Index size) { return Gram::triangle_cost(size, band_rows); }

Index many_products_bytes(Index size, Index vectors) {
  const Index height = std::min(size, band_rows);
  return DenseMatrix::bytes(size, vectors) + DenseMatrix::bytes(vectors, size) +
         std::min(band_pieces + 1, ceil_div(size, band_rows)) *
             DenseMatrix::bytes(height, vectors) +
         thread_count() * DenseMatrix::bytes(height, band_rows);
}

ManyProducts multiply_many(Gram& gram, Rectangle<const double> vectors) {
  ManyProducts result = gram.traits().has_cheap_products ? multiply_cheaply(gram, vectors)
                                                         : BlockMultiplier(gram, vectors).run();
  double total = result.mass;
  for (Index j = 0; j < vectors.rows; ++j) {
    total += std::reduce(result.values[j], result.values[j] + gram.size());
  }
  if (!std::isfinite(total)) throw_kernel_overflow();
  return result;
}

}  // namespace mercer

#include "gram/panels.h"

#include <algorithm>
#include <cmath>

#include "compute/parallel.h"

namespace mercer {

template <Real T>
Panels<T>::Panels(const Points& points, Indices columns)
    : points_(&points),
      routines_(&tile_routines<T>()),
      columns_(std::ssize(columns)),
      depth_(points.quantised<T>() ? points.quantised<T>()->depth() : points.geometry().depth()) {
  if (points.geometry().is_sum()) {
    for (const Points& factor : points.factors()) factors_.emplace_back(factor, columns);
  } else if (const QuantisedRows* quantised = points.quantised<T>()) {
    pack_words(*quantised, columns);
  } else {
    pack_features(points, columns);
  }
  if (!points.geometry().is_normalised()) return;
  norms_ = Buffer<T>(2 * padded_columns());
  for (Index j = 0; j < padded_columns(); ++j) {
    norms_[j] = j < columns_ ? static_cast<T>(points.norm_factor(columns[j])) : 1;
    norms_[padded_columns() + j] =
        j < columns_ ? static_cast<T>(points.norm_exponent(columns[j])) : 0;
  }
}

template <Real T>
void Panels<T>::pack_words(const QuantisedRows& quantised, Indices columns) {
  const Index width = routines_->width;
  words_ = Buffer<Word>(padded_columns() * (depth_ + 1));
  Word* terms = words_.data() + padded_columns() * depth_;
  parallel_for(padded_columns(), width * grain_for(width * depth_), [&](Index begin, Index end) {
    for (Index j = begin; j < end; ++j) {
      // The padding repeats the last column, so that its entries are finite.
      terms[j] = quantised.write_column(columns[std::min(j, columns_ - 1)],
                                        &words_[(j - j % width) * depth_ + j % width], width);
    }
  });
}

template <Real T>
void Panels<T>::pack_features(const Points& points, Indices columns) {
  values_ = Buffer<T>(padded_columns() * depth_);
  terms_ = Buffer<T>(padded_columns());
  const Index width = routines_->width;
  parallel_for(columns_, width * grain_for(width * depth_), [&](Index begin, Index end) {
    for (Index first = begin; first < end; first += width) {
      const Indices members = columns.subspan(first, std::min(width, end - first));
      T* panel = values_.data() + first * depth_;
      if (points.geometry().is_sparse) {
        pack_sparse(points, members, panel);
      } else {
        pack_dense(points, members, panel);
      }
    }
  });
  for (Index j = 0; j < padded_columns(); ++j) {
    terms_[j] = j < columns_ ? static_cast<T>(points.column_term(columns[j])) : 0;
  }
  if (points.geometry().has_tail) tail_ = TailIndex<T>(points, columns);
  if (points.geometry().mends_cancellation) members_.assign(columns.begin(), columns.end());
}

template <Real T>
Index Panels<T>::most_columns(const Geometry& geometry) {
  // Sparse rows jump about a panel, which is too slow from beyond the L2 cache.
  const Index bytes = geometry.is_sparse && !geometry.has_tail ? 256 << 10 : 4 << 20;
  const Index fitting = bytes / (bytes_of<T> * (geometry.depth() + 1));
  return std::clamp<Index>(fitting / widest_panel * widest_panel, widest_panel,
                           geometry.has_tail ? 2048 : 4096);
}

template <Real T>
void Panels<T>::pack_dense(const Points& points, Indices columns, T* panel) const {
  // Transposing four rows at a time keeps the writes from touching a new cache line each.
  constexpr Index group = 4;
  const Index width = routines_->width;
  Buffer<T> rows(group * depth_);
  for (Index first = 0; first < width; first += group) {
    for (Index k = 0; k < group; ++k) {
      if (first + k < std::ssize(columns)) {
        points.write_features(*routines_, columns[first + k], rows.data() + k * depth_);
      } else {
        std::fill_n(rows.data() + k * depth_, depth_, T{0});
      }
    }
    for (Index f = 0; f < depth_; ++f) {
      for (Index k = 0; k < group; ++k) panel[f * width + first + k] = rows[k * depth_ + f];
    }
  }
}

template <Real T>
void Panels<T>::pack_sparse(const Points& points, Indices columns, T* panel) const {
  const Index width = routines_->width;
  std::fill_n(panel, width * depth_, T{0});
  for (Index j = 0; j < std::ssize(columns); ++j) {
    const SparseRow<T> row = points.head<T>(columns[j]);
    for (Index e = 0; e < row.size; ++e) panel[row.slots[e] * width + j] = row.values[e];
  }
}

RowRounding in_product(RowRounding rounding, Index count, Precision precision) {
  if (count < many_vectors) return rounding;
  // Its n terms may all be alike, and the k-th partial sum is then rounded by about k·ε/5 of one.
  const Index terms = precision == Precision::float32 ? tile_routines<float>().width
                                                      : tile_routines<double>().width;
  rounding.relative = std::hypot(rounding.relative, epsilon(precision) * to_double(terms) / 8);
  return rounding;
}

template <Real T>
Coefficients<T>::Coefficients(Index columns, const double* values, Index count, Index stride)
    : stride_(count < many_vectors ? round_up(columns, widest_panel) : columns), units_(count) {
  const Index width = count < many_vectors ? 1 : tile_routines<T>().width;
  values_ = Buffer<T>(round_up(count, width) * stride_);
  parallel_for(count, width * grain_for(4 * width * columns), [&](Index begin, Index end) {
    std::fill(&values_[begin * stride_], values_.data() + round_up(end, width) * stride_, T{0});
    for (Index r = begin; r < end; ++r) {
      const std::span<const double> source(values + r * stride, columns);
      double largest = 0;
      for (const double value : source) largest = std::max(largest, std::abs(value));
      units_[r] = std::isnormal(largest) ? std::ldexp(1.0, std::ilogb(largest)) : 1;
      T* out = values_.data() + (r - r % width) * stride_ + r % width;
      const double factor = 1 / units_[r];
      for (Index j = 0; j < columns; ++j) out[j * width] = static_cast<T>(source[j] * factor);
    }
  });
}

template class Panels<float>;
template class Panels<double>;
template class Coefficients<float>;
template class Coefficients<double>;

}  // namespace mercer

#include "gram/strip.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "compute/dense.h"

namespace mercer {
namespace {

/// Applies the profile to a tile, and writes that many of its columns.
template <Real T>
void write_tile(const TileRoutines<T>& routines, const Profile& profile, Tile<T> tile,
                Index columns, BlockOutput<T> out) {
  if (!out.transposed && columns == routines.width) {
    routines.apply(profile, tile, out.rows, out.start);
    return;
  }
  routines.apply(profile, tile, nullptr, 0);
  if (!out.transposed) {
    for (Index i = 0; i < tile.rows; ++i) {
      std::copy_n(tile.values + i * tile.stride, columns, out.rows[i] + out.start);
    }
    return;
  }
  for (Index j = 0; j < columns; ++j) {
    T* row = out.rows[j] + out.start;
    for (Index i = 0; i < tile.rows; ++i) row[i] = tile.values[i * tile.stride + j];
  }
}

}  // namespace

template <Real T>
Strip<T>::Strip(const Points& points, const TileRoutines<T>& routines, Index capacity)
    : points_(points),
      routines_(routines),
      // Tails are added for all the columns at once. The extra panel keeps the rows of that buffer
      // from falling in the same cache sets.
      tile_stride_(routines.width + (has_tail_ ? Panels<T>::most_columns(points.geometry()) : 0)) {
  const Geometry& geometry = points.geometry();
  const Index depth = geometry.is_sparse || quantised_ || geometry.is_sum() ? 0 : geometry.depth();
  factors_.reserve(points.factors().size());
  for (const Points& factor : points.factors()) factors_.emplace_back(factor, routines, capacity);
  factor_tiles_.resize(factors_.size());
  tiles_ = Buffer<T>(capacity * (tile_stride_ + depth));
  spare_features_ = tiles_.data() + capacity * tile_stride_;
  if (quantised_) words_ = Buffer<Word>(strip_rows + capacity * quantised_->depth());
}

template <Real T>
void Strip<T>::load(Indices rows) {
  const Geometry& geometry = points_.geometry();
  rows_ = rows;
  for (Strip& factor : factors_) factor.load(rows);
  if (geometry.is_sum()) return;
  features_ = points_.ready_features<T>(rows);
  const bool is_ready = features_ != nullptr;
  if (!is_ready) features_ = spare_features_;
  for (Index i = 0; i < std::ssize(rows); ++i) {
    terms_[i] = static_cast<T>(points_.row_term(rows[i]));
    if (geometry.is_normalised()) {
      norm_factors_[i] = static_cast<T>(points_.norm_factor(rows[i]));
      norm_exponents_[i] = static_cast<T>(points_.norm_exponent(rows[i]));
    }
    if (quantised_) {
      words_[i] = quantised_->write_row(rows[i], &words_[strip_rows + i * quantised_->depth()]);
    } else if (geometry.is_sparse) {
      heads_[i] = points_.head<T>(rows[i]);
    } else if (!is_ready) {
      points_.write_features(routines_, rows[i], spare_features_ + i * geometry.depth());
    }
  }
}

template <Real T>
void Strip<T>::start_from_tails(const Panels<T>& panels) {
  const T* column_terms = panels.terms(0);
  for (Index i = 0; i < std::ssize(rows_); ++i) {
    T* row = tiles_.data() + i * tile_stride_;
    const T row_term = terms_[i];
    std::transform(column_terms, column_terms + panels.padded_columns(), row,
                   [row_term](T column_term) { return row_term + column_term; });
    panels.tail().add_products(points_, rows_[i], row);
  }
}

template <Real T>
void Strip<T>::mend_cancellation(const Panels<T>& panels, Index first, Tile<T> tile) const {
  constexpr auto share = static_cast<T>(1 / Geometry::most_cancellation);
  const Index columns = std::min(routines_.width, panels.columns() - first);
  const T* column_terms = panels.terms(first);
  for (Index i = 0; i < tile.rows; ++i) {
    T* row = tile.values + i * tile.stride;
    const auto has_cancelled = [&, term = terms_[i]](Index j) {
      return !(row[j] <= share * (term + column_terms[j]));
    };
    int cancelled = 0;  // Counted without a branch, so that compilers vectorise the search.
    for (Index j = 0; j < columns; ++j) cancelled += has_cancelled(j) ? 1 : 0;
    for (Index j = 0; j < columns && cancelled > 0; ++j) {
      if (has_cancelled(j)) row[j] = static_cast<T>(-panels.distance(points_, rows_[i], first + j));
    }
  }
}

template <Real T>
inline void Strip<T>::accumulate(const Panels<T>& panels, Index first, Tile<T> tile) const {
  if constexpr (std::is_same_v<T, float>) {
    if (quantised_) {
      quantised_->accumulate({&words_[strip_rows], words_.data(), quantised_->depth()},
                             panels.words(first), tile);
      return;
    }
  }
  const Geometry& geometry = points_.geometry();
  const auto own = has_tail_ ? OwnTerms<T>{} : OwnTerms<T>{terms_.data(), panels.terms(first)};
  if (geometry.is_sparse) {
    routines_.accumulate_sparse(geometry.metric, heads_.data(), panels.panel(first), own, tile);
    if (geometry.mends_cancellation) mend_cancellation(panels, first, tile);
  } else {
    routines_.accumulate(geometry.metric, {features_, geometry.depth(), geometry.depth()},
                         panels.panel(first), own, tile);
  }
}

template <Real T>
void Strip<T>::combine_factors(const Panels<T>& panels, Index first, Tile<T> tile) {
  const Geometry& geometry = points_.geometry();
  for (std::size_t k = 0; k < factors_.size(); ++k) {
    factor_tiles_[k] = factors_[k].make_tile(panels.factors()[k], first);
    routines_.apply(geometry.factors[k]->profile, factor_tiles_[k], nullptr, 0);
  }
  std::fill_n(tile.values, tile.rows * tile.stride, T{0});
  for (const Term& product : geometry.products) {
    const double floor = geometry.are_fractions(product) ? flushed_below(precision_of<T>) : 0;
    routines_.add_product({factor_tiles_.data(), product.factors, static_cast<T>(product.weight),
                           static_cast<T>(floor)},
                          tile);
  }
}

template <Real T>
void Strip<T>::begin_sweep(const Panels<T>& panels) {
  if (has_tail_) start_from_tails(panels);
  for (std::size_t k = 0; k < factors_.size(); ++k) factors_[k].begin_sweep(panels.factors()[k]);
}

/// The accumulated and normalised metric of the panel that starts at column `first`.
template <Real T>
inline Tile<T> Strip<T>::make_tile(const Panels<T>& panels, Index first) {
  const Geometry& geometry = points_.geometry();
  const Tile<T> tile{tiles_.data() + (has_tail_ ? first : 0), std::ssize(rows_), tile_stride_};
  if (geometry.is_sum()) {
    combine_factors(panels, first, tile);
    return tile;
  }
  accumulate(panels, first, tile);
  if (geometry.is_normalised()) {
    routines_.normalise(geometry.normaliser, {norm_factors_.data(), norm_exponents_.data()},
                        panels.norms(first), tile);
  }
  return tile;
}

/// Calls consume(tile, first column) for each panel.
template <Real T>
template <class Consumer>
void Strip<T>::sweep(const Panels<T>& panels, std::span<const char> is_needed, Consumer&& consume) {
  begin_sweep(panels);
  for (Index first = 0; first < panels.columns(); first += routines_.width) {
    if (!is_needed.empty() && is_needed[first / routines_.width] == 0) continue;
    consume(make_tile(panels, first), first);
  }
}

template <Real T>
void Strip<T>::write(const Panels<T>& panels, BlockOutput<T> out) {
  sweep(panels, {}, [&](Tile<T> tile, Index first) {
    write_tile(routines_, points_.geometry().profile, tile,
               std::min(routines_.width, panels.columns() - first),
               out.transposed ? BlockOutput<T>{out.rows + first, out.start, true}
                              : BlockOutput<T>{out.rows, out.start + first, false});
  });
}

template <Real T>
void Strip<T>::add_products(const Panels<T>& panels, const Coefficients<T>& coefficients,
                            double* sums, double* squares, Index stride,
                            std::span<const char> is_needed, const Mirror<T>* mirror) {
  const Index rows = std::ssize(rows_);
  const Index count = coefficients.count();
  if (count >= many_vectors)
    return add_matrix_products(panels, coefficients, sums, squares, stride, is_needed);
  const Index sum_lanes = routines_.sum_lanes;
  const Index lanes = routines_.lanes;
  Buffer<double> lane_sums(count * rows * sum_lanes);
  Buffer<T> lane_squares(count * rows * lanes);
  std::fill_n(lane_sums.data(), count * rows * sum_lanes, 0.0);
  std::fill_n(lane_squares.data(), count * rows * lanes, T{0});

  sweep(panels, is_needed, [&](Tile<T> tile, Index first) {
    Profile profile = points_.geometry().profile;
    if (mirror != nullptr) {
      routines_.apply_and_sum_both(
          profile, tile, coefficients.vector(0) + first, lane_sums.data(), lane_squares.data(),
          {mirror->coefficients, mirror->sums + first, mirror->squares + first});
      return;
    }
    if (count > 1) routines_.apply(std::exchange(profile, Profile{}), tile, nullptr, 0);
    for (Index r = 0; r < count; ++r) {
      routines_.apply_and_sum(profile, tile, coefficients.vector(r) + first,
                              &lane_sums[r * rows * sum_lanes], &lane_squares[r * rows * lanes]);
    }
  });

  for (Index r = 0; r < count; ++r) {
    const double unit = coefficients.unit(r);
    for (Index i = 0; i < rows; ++i) {
      const double* sum = &lane_sums[(r * rows + i) * sum_lanes];
      const T* square = &lane_squares[(r * rows + i) * lanes];
      sums[r * stride + i] += unit * std::reduce(sum, sum + sum_lanes);
      if (squares != nullptr)
        squares[r * stride + i] += unit * unit * std::reduce(square, square + lanes);
    }
  }
}

/// Some tiles at a time are kept, and become the strips of a product with the vectors' panels.
template <Real T>
void Strip<T>::add_matrix_products(const Panels<T>& panels, const Coefficients<T>& coefficients,
                                   double* sums, double* squares, Index stride,
                                   std::span<const char> is_needed) {
  const Index rows = std::ssize(rows_);
  const Index width = routines_.width;
  const Index area = rows * width;
  const Index together = std::min<Index>(16, panels.padded_columns() / width);
  Buffer<T> kept(2 * together * area);  // Each tile, and then its squares.
  Buffer<T> scratch(2 * area + width * width);
  T* const terms = scratch.data();
  T* const total_squares = terms + area;
  T* const squared_panel = total_squares + area;
  std::vector<double> totals(area);
  alignas(64) static constexpr std::array<T, widest_panel> zeros{};
  const OwnTerms<T> afresh{zeros.data()};
  const auto square = [](T value) { return value * value; };

  std::vector<Index> firsts;
  const auto multiply = [&] {
    for (Index r = 0; r < coefficients.count() && !firsts.empty(); r += width) {
      std::ranges::fill(totals, 0);
      for (Index k = 0; k < std::ssize(firsts); ++k) {
        const Index depth = std::min(width, panels.columns() - firsts[k]);
        const T* panel = coefficients.vector(r) + firsts[k] * width;
        routines_.accumulate(Metric::dot, {&kept[2 * k * area], width, depth}, panel, afresh,
                             {terms, rows, width});
        add_scaled(totals.data(), 1, terms, area);
        if (squares == nullptr) continue;
        std::transform(panel, panel + depth * width, squared_panel, square);
        routines_.accumulate(Metric::dot, {&kept[(2 * k + 1) * area], width, depth}, squared_panel,
                             k == 0 ? afresh : OwnTerms<T>{}, {total_squares, rows, width});
      }
      for (Index k = 0; k < std::min(width, coefficients.count() - r); ++k) {
        const double unit = coefficients.unit(r + k);
        for (Index i = 0; i < rows; ++i) sums[(r + k) * stride + i] += unit * totals[i * width + k];
        for (Index i = 0; i < rows && squares != nullptr; ++i)
          squares[(r + k) * stride + i] += unit * unit * total_squares[i * width + k];
      }
    }
    firsts.clear();
  };
  const std::vector<T*> kept_rows = row_pointers(kept.data(), rows, width);
  sweep(panels, is_needed, [&](Tile<T> tile, Index first) {
    const Index start = 2 * std::ssize(firsts) * area;
    routines_.apply(points_.geometry().profile, tile, kept_rows.data(), start);
    if (squares != nullptr)
      std::transform(&kept[start], &kept[start + area], &kept[start + area], square);
    firsts.push_back(first);
    if (std::ssize(firsts) == together) multiply();
  });
  multiply();
}

template class Strip<float>;
template class Strip<double>;

}  // namespace mercer

#include "gram/points.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <stdexcept>

#include "compute/buffer.h"
#include "compute/evenly_spaced.h"
#include "compute/parallel.h"
#include "data/matrix_builder.h"
#include "kernels/rules.h"

namespace mercer {

namespace {

[[noreturn]] void refuse_overflow(std::string_view kernel, Index row) {
  throw std::overflow_error(
      fmt::format("the {} kernel overflows float64 on row {} of X; scale the features, or lower "
                  "gamma or the degree",
                  kernel, row));
}

constexpr double largest_magnitude = 1e150;

}  // namespace

Points::Points(const MatrixView& x, std::vector<Index> rows, const Kernel& kernel, Copying copying)
    : x_(x), rows_(std::move(rows)) {
  const auto* composite = std::get_if<Composite>(&kernel);
  if (composite == nullptr) {
    choose_geometry(kernel_rules(kernel), rows_, copying);
    return;
  }
  if (is_one_factor(*composite)) {
    *this = Points(x, std::move(rows_), *composite, 0, copying);
    return;
  }
  std::vector<std::shared_ptr<const Geometry>> geometries;
  for (Index k = 0; k < std::ssize(composite->factors()); ++k) {
    factors_.push_back(Points(x, rows_, *composite, k, copying));
    geometries.push_back(factors_.back().geometry_);
  }
  geometry_ = std::make_shared<const Geometry>(composite->terms(), std::move(geometries));
  gather_sizes();
  for (Index i = 0; i < count(); ++i) {
    if (!(geometry_->magnitude(sizes(i)) < largest_magnitude))
      refuse_overflow(name(kernel), rows_[i]);
  }
}

Points::Points(const MatrixView& x, std::vector<Index> rows, const KernelRules& rules)
    : x_(x), rows_(std::move(rows)) {
  choose_geometry(rules, rows_, Copying::allowed);
}

Points::Points(const MatrixView& x, std::vector<Index> rows, const Composite& kernel, Index factor,
               Copying copying)
    : x_(x), rows_(rows), map_(kernel.parts().maps[factor]) {
  map_rows();
  KernelRules rules = kernel_rules(kernel.factors()[factor].kernel);
  rules.formula.value().is_linear = false;  // The whole kernel has no weights on the columns of x.
  choose_geometry(rules, rows, copying);
}

void Points::map_rows() {
  if (!map_) return;
  features_ = map_->apply(x_, rows_);
  x_ = features_;
  rows_ = all_indices(count());
}

void Points::gather_sizes() {
  sizes_.reserve(count() * factors_.size());
  double total = 0;
  double largest = 0;
  for (Index i = 0; i < count(); ++i) {
    for (const Points& factor : factors_) sizes_.push_back(factor.size(i));
    total += geometry_->magnitude(sizes(i));
    largest = std::max(largest, geometry_->magnitude(sizes(i)));
  }
  has_moderate_sum_ = largest < 1e5 && total > 1e-4 * static_cast<double>(count());
}

bool Points::suits_float32() const {
  if (geometry_->metric == Metric::minimum)
    return std::ranges::all_of(
        sizes_, [](double size) { return size == 0 || (size > 1e-15 && size < 1e15); });
  if (!geometry_->is_sum()) return geometry_->suits_float32(largest_size_);
  return has_moderate_sum_ && std::ranges::all_of(factors_, &Points::suits_float32);
}

RowRounding Points::rounding(Index i, Precision precision) const {
  RowRounding usual = geometry_->rounding(sizes(i), precision);
  if (!quantised_ || precision != Precision::float32 || geometry_->metric != Metric::dot ||
      geometry_->profile.shape != Profile::Shape::exp2) {
    return usual;
  }
  // The distance is exact, and is then rounded as one number of about the two rows' sizes.
  const double exact = epsilon(precision) * (1 + (size(i) + geometry_->typical_size) / 2);
  usual.relative = std::min(usual.relative, exact + quantised_->slack() * usual.relative);
  return usual;
}

/// `names` are the rows' numbers in the caller's matrix.
void Points::choose_geometry(const KernelRules& rules, Indices names, Copying copying) {
  const auto geometry = std::make_shared<Geometry>(rules, x_, rows_, copying);
  geometry_ = geometry;
  prepare();
  if (geometry->avoid_cancellation(largest_size_, x_, rows_)) prepare();
  if (geometry->avoid_mending(close_share(), x_, rows_)) prepare();
  for (const double size : sizes_) geometry->typical_size += size / static_cast<double>(count());

  if (!std::isfinite(geometry->typical_size + 2 * largest_size_) ||
      !(geometry->magnitude(largest_size_) < largest_magnitude)) {
    refuse_overflow(rules.name, names[std::ranges::max_element(sizes_) - sizes_.begin()]);
  }
}

double Points::close_share() const {
  constexpr Index sampled = 24;
  if (!geometry_->mends_cancellation || count() < sampled) return 0;
  double close = 0;
  for (Index a = 0; a < sampled; ++a) {
    for (Index b = 0; b < a; ++b) {
      const Index i = a * count() / sampled;
      const Index j = b * count() / sampled;
      const double sizes = -row_term(i) - row_term(j);
      close += Geometry::most_cancellation * distance(i, *this, j) < sizes ? 1 : 0;
    }
  }
  return 2 * close / (sampled * (sampled - 1));
}

Points::Points(const MatrixView& x, std::vector<Index> rows, const Points& reference)
    : x_(x), rows_(std::move(rows)), map_(reference.map_), geometry_(reference.geometry_) {
  for (const Points& factor : reference.factors_) factors_.emplace_back(x, rows_, factor);
  map_rows();
  geometry_->is_sum() ? gather_sizes() : prepare();
}

Points::Points(const Points& whole, Indices chosen)
    : x_(whole.x_),
      rows_(whole.matrix_rows(chosen)),
      map_(whole.map_),
      features_(whole.features_),
      geometry_(whole.geometry_),
      largest_size_(whole.largest_size_) {
  if (geometry_->is_sum()) {
    for (const Points& factor : whole.factors_) factors_.emplace_back(factor, chosen);
    gather_sizes();
    has_moderate_sum_ = whole.has_moderate_sum_;
    return;
  }
  sizes_ = gather(whole.sizes_, chosen);
  if (!whole.scales_.empty()) scales_ = gather(whole.scales_, chosen);
  if (!whole.beyond_.empty()) beyond_ = gather(whole.beyond_, chosen);
  if (geometry_->is_sparse) {
    copy_sparse(*whole.split_, chosen);
    return;
  }
  const Index depth = geometry_->depth();
  ready_ = std::make_shared<Buffer<float>>(count() * depth);
  parallel_for(count(), grain_for(20 + depth), [&](Index begin, Index end) {
    const auto& routines = tile_routines<float>();
    for (Index i = begin; i < end; ++i) shift_row(routines, i, ready_->data() + i * depth);
  });
}

Points Points::with(std::shared_ptr<const QuantisedRows> quantised) const {
  Points same = *this;
  same.quantised_ = std::move(quantised);
  return same;
}

void Points::copy_sparse(const Split& whole, Indices chosen) {
  const auto copy = [&](const auto& from, Indices offsets, auto& to, std::vector<Index>& own) {
    own.assign(count() + 1, 0);
    for (Index k = 0; k < count(); ++k)
      own[k + 1] = own[k] + offsets[chosen[k] + 1] - offsets[chosen[k]];
    to.resize(own.back());
    parallel_for(count(), grain_for(50), [&](Index begin, Index end) {
      for (Index k = begin; k < end; ++k) {
        std::copy_n(from.begin() + offsets[chosen[k]], own[k + 1] - own[k], to.begin() + own[k]);
      }
    });
  };
  Split part;
  copy(whole.head_slots, whole.head_offsets, part.head_slots, part.head_offsets);
  copy(get<0>(whole.head_values), whole.head_offsets, get<0>(part.head_values), part.head_offsets);
  copy(get<1>(whole.head_values), whole.head_offsets, get<1>(part.head_values), part.head_offsets);
  copy(whole.tail, whole.tail_offsets, part.tail, part.tail_offsets);
  split_ = std::make_shared<const Split>(std::move(part));
}

void Points::prepare() {
  if (geometry_->is_normalised()) choose_scales();
  sizes_.assign(count(), 0);
  split_.reset();
  if (geometry_->is_sparse) {
    split_sparse();
  } else {
    measure_dense();
  }
  largest_size_ = sizes_.empty() ? 0 : std::ranges::max(sizes_);
}

void Points::choose_scales() {
  scales_.assign(count(), 1);
  if (!is_quadratic(geometry_->metric)) return;  // Only a dot product lets each row have its own.
  parallel_for(count(), grain_for(stored_per_row(x_)), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      // Subnormal features stay below 1, though not below 2⁻⁵², whose square float32 still holds.
      double largest = std::numeric_limits<double>::min();
      for_each_nonzero(x_, rows_[i],
                       [&](Index, double value) { largest = std::max(largest, std::abs(value)); });
      scales_[i] = std::ldexp(1.0, -std::ilogb(largest));
    }
  });
}

void Points::measure_dense() {
  const Geometry& geometry = *geometry_;
  if (x_.columns() > geometry.depth()) beyond_.assign(count(), 0);
  parallel_for(count(), grain_for(geometry.depth()), [&](Index begin, Index end) {
    const auto& routines = tile_routines<double>();
    Buffer<double> features(geometry.depth());
    for (Index i = begin; i < end; ++i) {
      sizes_[i] = shift_row(routines, i, features.data());
      if (beyond_.empty()) continue;
      for_each_nonzero(x_, rows_[i], [&](Index column, double value) {
        if (column >= geometry.depth()) beyond_[i] += geometry.size_of(value * scale(i));
      });
      sizes_[i] += beyond_[i];
    }
  });
}

/// Calls on_head(slot, shifted value) and on_tail(column, value) for the non-zeros of point i.
template <class Head, class Tail>
void Points::split_row(Index i, Head&& on_head, Tail&& on_tail) const {
  const Geometry& geometry = *geometry_;
  auto centred = geometry.centred.begin();
  const auto pass_zeros_before = [&](Index column) {
    for (; centred != geometry.centred.end() && geometry.head[*centred] <= column; ++centred) {
      if (geometry.head[*centred] < column) on_head(*centred, -geometry.centre[*centred]);
    }
  };
  for_each_nonzero(x_, rows_[i], [&](Index column, double value) {
    pass_zeros_before(column);
    if (const Index slot = geometry.slot_of(column); slot >= 0) {
      if (value != geometry.centre[slot]) on_head(slot, value - geometry.centre[slot]);
    } else {
      on_tail(column, value);
    }
  });
  pass_zeros_before(max_columns);
}

void Points::split_sparse() {
  const Geometry& geometry = *geometry_;
  const Index grain = grain_for(4 * (std::ssize(geometry.centred) + stored_per_row(x_)));
  Split split;
  split.head_offsets.assign(count() + 1, 0);
  split.tail_offsets.assign(count() + 1, 0);
  parallel_for(count(), grain, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      split_row(
          i, [&](Index, double) { ++split.head_offsets[i + 1]; },
          [&](Index, double) { ++split.tail_offsets[i + 1]; });
    }
  });
  std::partial_sum(split.head_offsets.begin(), split.head_offsets.end(),
                   split.head_offsets.begin());
  std::partial_sum(split.tail_offsets.begin(), split.tail_offsets.end(),
                   split.tail_offsets.begin());

  auto& narrow = std::get<std::vector<float>>(split.head_values);
  auto& wide = std::get<std::vector<double>>(split.head_values);
  split.head_slots.resize(split.head_offsets.back());
  narrow.resize(split.head_offsets.back());
  wide.resize(split.head_offsets.back());
  split.tail.resize(split.tail_offsets.back());
  parallel_for(count(), grain, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      Index next_head = split.head_offsets[i];
      Index next_tail = split.tail_offsets[i];
      const double factor = scale(i);
      const auto on_head = [&](Index slot, double value) {
        sizes_[i] += geometry.size_of(value * factor);
        split.head_slots[next_head] = static_cast<std::uint32_t>(slot);
        narrow[next_head] = static_cast<float>(value * factor);
        wide[next_head++] = value * factor;
      };
      split_row(i, on_head, [&](Index column, double value) {
        sizes_[i] += geometry.size_of(value * factor);
        split.tail[next_tail++] = {column, value * factor};
      });
    }
  });
  split_ = std::make_shared<const Split>(std::move(split));
}

double Points::column_term(Index i) const {
  return geometry_->decays ? row_term(i) : geometry_->offset;
}

double Points::norm_factor(Index i) const {
  if (sizes_[i] == 0) return 1;  // Its dot products are 0, and so stay.
  return geometry_->normaliser == Normaliser::cosine ? 1 / std::sqrt(sizes_[i]) : sizes_[i];
}

template <Real T>
double Points::shift_row(const TileRoutines<T>& routines, Index i, T* out) const {
  const Geometry& g = *geometry_;
  const Index start = rows_[i] * x_.columns();
  if (const auto* dense = std::get_if<DenseRows<double>>(&x_.storage())) {
    return routines.shift_double(g.metric, dense->values.data() + start, g.centre.data(), scale(i),
                                 g.depth(), out);
  }
  if (const auto* dense = std::get_if<DenseRows<float>>(&x_.storage())) {
    return routines.shift_float(g.metric, dense->values.data() + start, g.centre.data(), scale(i),
                                g.depth(), out);
  }
  std::vector<double> row(g.depth());
  for_each_nonzero(x_, rows_[i], [&](Index column, double value) {
    if (column < g.depth()) row[column] = value;
  });
  return routines.shift_double(g.metric, row.data(), g.centre.data(), scale(i), g.depth(), out);
}

template <Real T>
void Points::write_features(const TileRoutines<T>& routines, Index i, T* out) const {
  if (const T* ready = ready_features<T>({&i, 1})) {
    std::copy_n(ready, geometry_->depth(), out);
    return;
  }
  if (!geometry_->is_sparse) {
    shift_row(routines, i, out);
    return;
  }
  std::fill_n(out, geometry_->depth(), T{0});
  const SparseRow<T> row = head<T>(i);
  for (Index e = 0; e < row.size; ++e) out[row.slots[e]] = row.values[e];
}
template void Points::write_features(const TileRoutines<float>&, Index, float*) const;
template void Points::write_features(const TileRoutines<double>&, Index, double*) const;

double Points::feature(Index i, Index f) const {
  if (geometry_->is_sparse) {
    const SparseRow<double> row = head<double>(i);
    const std::uint32_t* found = std::find(row.slots, row.slots + row.size, f);
    return found == row.slots + row.size ? 0 : row.values[found - row.slots];
  }
  return (value_at(x_, rows_[i], f) - geometry_->centre[f]) * scale(i);
}

double Points::distance(Index i, const Points& other, Index j) const {
  std::vector<std::pair<Index, double>> own;
  own.reserve(stored_per_row(x_));
  for_each_nonzero(x_, rows_[i], [&](Index column, double x) { own.emplace_back(column, x); });
  double total = 0;
  auto next = own.begin();
  const auto pass_before = [&](Index column) {
    for (; next != own.end() && next->first < column; ++next)
      total += geometry_->distance(next->second, 0);
  };
  for_each_nonzero(other.x_, other.rows_[j], [&](Index column, double z) {
    pass_before(column);
    const bool is_shared = next != own.end() && next->first == column;
    total += geometry_->distance(is_shared ? (next++)->second : 0, z);
  });
  pass_before(max_columns);
  return total;
}

Index Points::bytes_per_point(const MatrixView& x, const Geometry& geometry) {
  const Index fixed = geometry.is_normalised() ? 24 : 16;
  if (!geometry.is_sparse) return fixed;
  // The sample behind `terms` may have missed the long rows of a sparse matrix.
  const auto sampled = static_cast<Index>(std::ceil(geometry.terms));
  return fixed + 16 + 16 * (x.is_sparse() ? std::max(sampled, stored_per_row(x) + 1) : sampled);
}

PointsCost cost_of_points(const Kernel& kernel, const MatrixView& x, Indices rows,
                          Copying copying) {
  const auto* composite = std::get_if<Composite>(&kernel);
  if (composite == nullptr) {
    const Geometry geometry(kernel, x, rows, copying);
    return {Points::bytes_per_point(x, geometry), geometry.depth(), geometry.has_tail,
            geometry.cycles};
  }
  constexpr Index enough_for_a_layout = 512;
  const Points points(x, evenly_spaced(rows, enough_for_a_layout), kernel, copying);
  const Geometry& geometry = points.geometry();
  PointsCost cost{geometry.is_sum() ? 8 : 0, geometry.depth(), geometry.has_tail, geometry.cycles};
  for (Index k = 0; k < std::ssize(composite->factors()); ++k) {
    const Points& factor = geometry.is_sum() ? points.factors()[k] : points;
    cost.bytes += Points::bytes_per_point(factor.matrix(), factor.geometry());
    if (composite->parts().maps[k])
      cost.bytes += ceil_div(matrix_bytes(factor.matrix()), std::max<Index>(1, factor.count()));
    if (!geometry.is_sum()) continue;
    cost.bytes += 8;
    // Each factor has its own tile in a strip.
    cost.depth += factor.geometry().has_tail ? 2048 : 64;
  }
  return cost;
}

}  // namespace mercer

#include "gram/gram.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "compute/parallel.h"
#include "gram/panels.h"
#include "gram/stored_matrix.h"
#include "gram/stored_rows.h"

namespace mercer {

Gram::Gram(std::shared_ptr<const Source> source, Meter& meter)
    : source_(std::move(source)), meter_(&meter), ids_(all_indices(source_->traits().size)) {}

Gram::Gram(std::shared_ptr<const Source> source, Meter& meter, std::vector<Index> ids)
    : source_(std::move(source)), meter_(&meter), ids_(std::move(ids)) {}

Gram Gram::view(Indices rows, Meter& meter) const {
  Gram part(source_, meter, gather(ids_, rows));
  part.row_maker_ = row_maker_;
  part.pool_ = pool_;
  return part;
}

Gram Gram::in_groups(Indices starts, Index& bytes) const {
  Gram same(source_, *meter_, ids_);
  same.pool_ = std::make_shared<BufferPool>();
  bytes -= same.use_integers(bytes);
  const std::optional<Source::Packing> packing = same.source_->packing();
  if (!packing) return same;
  const Index packed = KernelRowMaker::packed_bytes(*packing, starts);
  if (packed > bytes) return same;
  const Index squares = KernelRowMaker::square_bytes(starts);
  const bool keeps_squares = packing->is_slow && packed + squares <= bytes;
  same.row_maker_ = std::make_shared<KernelRowMaker>(same.source_, ids_, starts, keeps_squares);
  bytes -= packed + (keeps_squares ? squares : 0);
  return same;
}

Index Gram::speed_up(Index bytes, bool for_cache) {
  if (!held_bytes_) {
    const Index for_integers = use_integers(bytes);
    held_bytes_ = for_integers + (for_cache ? pack(bytes - for_integers) : compact(bytes));
  }
  return *held_bytes_;
}

Index Gram::use_integers(Index bytes) {
  if (size() < traits().size) return 0;  // They are made for all the source's rows.
  const Source::Faster faster = source_->in_integers(bytes);
  if (faster.source) source_ = faster.source;
  return faster.bytes;
}

Index Gram::compact(Index bytes) {
  const Source::Faster faster = source_->compact(ids_, bytes);
  if (!faster.source) return 0;
  source_ = faster.source;
  ids_ = all_indices(size());
  row_maker_.reset();
  return faster.bytes;
}

Index Gram::pack(Index bytes) {
  if (row_maker_) groups_ = row_maker_->groups_of(ids_);
  if (!groups_.empty()) return 0;
  const std::optional<Source::Packing> packing = source_->packing();
  const std::array<Index, 2> starts{0, size()};
  if (!packing || KernelRowMaker::packed_bytes(*packing, starts) > bytes) return 0;
  row_maker_ = std::make_shared<KernelRowMaker>(source_, ids_, starts, false);
  groups_ = {0};
  return KernelRowMaker::packed_bytes(*packing, starts);
}

std::shared_ptr<void> Gram::borrow(Index bytes) const {
  return pool_ ? pool_->lend(bytes) : std::shared_ptr<void>(allocate_aligned(bytes), std::free);
}

std::optional<Index> Gram::rows_at_once() const {
  const auto* cache = std::get_if<ColumnCache<float>>(&cache_);
  if (groups_.empty() || cache == nullptr || !cache->has_room_for_all()) return std::nullopt;
  return row_maker_->rows_at_once();
}

void Gram::kernel_rows(Indices rows, std::span<const float*> out) {
  auto& cache = std::get<ColumnCache<float>>(cache_);
  cache_missing(cache, rows);
  std::ranges::transform(rows, out.begin(), [&](Index row) { return cache.use(row); });
}

void Gram::charge(Index evaluations) {
  meter_->charge(traits().is_free || traits().meters_itself ? 0 : evaluations);
}

const std::vector<double>& Gram::diagonal() {
  if (diagonal_.empty()) {
    charge(traits().has_free_diagonal ? 0 : size());
    std::vector<double> values(size());
    source_->diagonal(ids_, values.data(), *meter_);
    diagonal_ = std::move(values);
  }
  return diagonal_;
}

template <Real T>
void Gram::block(Indices rows, Indices columns, RowPointers<T> out) {
  auto* cache = std::get_if<ColumnCache<T>>(&cache_);
  if (cache != nullptr && (std::ssize(columns) == size() || traits().is_expensive)) {
    cache_missing(*cache, rows);
  }
  std::vector<const T*> cached;
  std::vector<T*> cached_out;
  std::vector<Index> missing;
  std::vector<T*> missing_out;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (cache != nullptr && cache->contains(rows[i])) {
      cached.push_back(cache->use(rows[i]));
      cached_out.push_back(out[i]);
    } else {
      missing.push_back(ids_[rows[i]]);
      missing_out.push_back(out[i]);
    }
  }
  charge(std::ssize(missing) * std::ssize(columns));
  if (!missing.empty()) {
    source_->block(missing, gather(ids_, columns), RowPointers<T>(missing_out), *meter_);
  }
  copy_from_rows(cached, columns, RowPointers<T>(cached_out));
}
template void Gram::block(Indices, Indices, RowPointers<float>);
template void Gram::block(Indices, Indices, RowPointers<double>);

Index Gram::triangle_cost(Index size, Index step) {
  const Index rest = size % step;
  return (size * size + (size - rest) * step + rest * rest) / 2;
}

template <Real T>
void Gram::lower_triangle(RowPointers<T> out, Index step) {
  if (size() == 0) return;
  const bool looks_up_diagonal = step == 1 && traits().has_free_diagonal;
  charge(triangle_cost(size(), step) - (looks_up_diagonal ? size() : 0));
  // Halving makes a few large blocks, where a staircase would make many thin ones.
  const auto fill = [&](const auto& self, Index begin, Index end) -> void {
    const bool is_leaf = end - begin <= step;
    if (is_leaf && looks_up_diagonal) {
      out[begin][begin] = static_cast<T>(diagonal()[begin]);
      return;
    }
    const Index middle = begin + round_up((end - begin) / 2, step);
    const Index first_row = is_leaf ? begin : middle;
    std::vector<T*> kernel_rows;
    for (Index i = first_row; i < end; ++i) kernel_rows.push_back(out[i] + begin);
    const Indices ids(ids_);
    source_->block(ids.subspan(first_row, end - first_row),
                   ids.subspan(begin, (is_leaf ? end : middle) - begin),
                   RowPointers<T>(kernel_rows), *meter_);
    if (is_leaf) return;
    self(self, begin, middle);
    self(self, middle, end);
  };
  fill(fill, 0, size());
}
template void Gram::lower_triangle(RowPointers<float>, Index);
template void Gram::lower_triangle(RowPointers<double>, Index);

void Gram::retain(Index step, Precision precision) {
  const std::shared_ptr<StoredMatrix> matrix = StoredMatrix::with_room(size(), precision);
  matrix->offer(*this, all_indices(size()), 0, {});
  matrix->admit(*this, 0, step);
  source_ = matrix;
  ids_ = all_indices(size());
  cache_ = {};
  row_maker_.reset();
  groups_.clear();
}

void Gram::cache_columns(Index bytes, Precision precision) {
  const bool has_one = precision == Precision::float32
                           ? std::holds_alternative<ColumnCache<float>>(cache_)
                           : std::holds_alternative<ColumnCache<double>>(cache_);
  if (has_one && bytes > 0) return;
  cache_ = {};
  if (bytes == 0 || traits().is_free || (traits().has_cheap_products && groups_.empty())) return;
  const auto allocate = std::bind_front(&Gram::borrow, this);
  if (precision == Precision::float32) {
    cache_.emplace<ColumnCache<float>>(size(), bytes, allocate);
  } else {
    cache_.emplace<ColumnCache<double>>(size(), bytes, allocate);
  }
}

Product Gram::product(Indices rows, Indices columns, std::span<const double> vectors,
                      Precision precision, Reuse reuse, double tolerance) {
  const Index count = columns.empty() ? 1 : std::ssize(vectors) / std::ssize(columns);
  Product result{std::vector<double>(count * rows.size()),
                 std::vector<double>(count * rows.size())};
  if (rows.empty() || columns.empty()) return result;

  const double total = std::transform_reduce(vectors.begin(), vectors.end(), 0.0, std::plus(),
                                             [](double value) { return std::abs(value); });
  const ProductArrays arrays{vectors, count, result.values.data(), result.variances.data(),
                             total > 0 ? tolerance / total : 0};
  auto* cache = traits().has_cheap_products ? nullptr : &cache_;
  auto* narrow = std::get_if<ColumnCache<float>>(cache);
  auto* wide = std::get_if<ColumnCache<double>>(cache);
  Index skipped = 0;
  if (narrow != nullptr && precision == Precision::float32) {
    if (reuse == Reuse::likely) cache_missing(*narrow, columns);
    skipped = add_cached(*narrow, rows, columns, arrays);
  } else if (wide != nullptr && precision == Precision::float64) {
    if (reuse == Reuse::likely) cache_missing(*wide, columns);
    skipped = add_cached(*wide, rows, columns, arrays);
  } else {
    skipped = add_computed(rows, columns, precision, arrays);
  }
  if (skipped > 0 && !traits().has_cheap_products) result.left_out = tolerance;

  std::vector<double> masses(count);
  for (Index j = 0; j < std::ssize(columns); ++j) {
    const double own = magnitude(columns[j]);
    for (Index r = 0; r < count; ++r) {
      const double term = own * vectors[r * columns.size() + j];
      masses[r] += term * term;
    }
  }
  parallel_for(std::ssize(rows), grain_for(10 * count), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      // A row that was skipped whole has no rounding.
      if (count == 1 && result.left_out > 0 && result.variances[i] == 0 && result.values[i] == 0)
        continue;
      const RowRounding row = in_product(rounding(rows[i], precision), count, precision);
      for (Index r = 0, at = i; r < count; ++r, at += std::ssize(rows)) {
        result.variances[at] = row.variance(result.values[at], result.variances[at], masses[r]);
      }
    }
  });
  return result;
}

Index Gram::add_computed(Indices rows, Indices columns, Precision precision, ProductArrays arrays) {
  const Index all = std::ssize(rows) * std::ssize(columns);
  const Index charged =
      traits().has_cheap_products ? std::min(all, std::ssize(rows) + std::ssize(columns)) : all;
  try {
    charge(charged);
  } catch (const Interrupted& interruption) {
    // What it skips is given back only afterwards, so a budget may allow it a half at a time.
    constexpr std::size_t fewest_rows = 512;
    const bool may_skip = traits().may_skip && arrays.negligible > 0 && arrays.count == 1;
    if (interruption.reason != StopReason::budget || !may_skip || rows.size() < fewest_rows) throw;
    const std::size_t half = rows.size() / 2;
    const Index skipped = add_computed(rows.first(half), columns, precision, arrays);
    arrays.sums += half;
    arrays.squares += half;
    return skipped + add_computed(rows.subspan(half), columns, precision, arrays);
  }
  const Index skipped =
      source_->product(gather(ids_, rows), gather(ids_, columns), precision, arrays, *meter_);
  meter_->refund(skipped - (all - charged));
  return skipped;
}

template <Real T>
void Gram::cache_missing(ColumnCache<T>& cache, Indices columns) {
  std::vector<Index> missing;
  for (const Index column : columns) {
    if (cache.use(column) == nullptr) missing.push_back(column);
  }
  missing.resize(cache.room(std::ssize(missing)));
  if (missing.empty()) return;

  const bool is_packed = std::is_same_v<T, float> && !groups_.empty();
  if (!is_packed) charge(size() * std::ssize(missing));
  std::vector<T*> kernel_rows(missing.size());
  std::ranges::transform(missing, kernel_rows.begin(),
                         [&](Index column) { return cache.admit(column); });
  try {
    if constexpr (std::is_same_v<T, float>) {
      if (is_packed) return row_maker_->write(groups_, ids_, missing, kernel_rows, *meter_);
    }
    source_->block(gather(ids_, missing), ids_, RowPointers<T>(kernel_rows), *meter_);
  } catch (...) {
    for (const Index column : missing) cache.forget(column);
    throw;
  }
}

template <Real T>
Index Gram::add_cached(ColumnCache<T>& cache, Indices rows, Indices columns, ProductArrays arrays) {
  std::vector<const T*> kernel_rows;
  std::vector<Index> missing;
  for (const Index column : columns) {
    if (cache.contains(column)) {
      kernel_rows.push_back(cache.use(column));
    } else {
      missing.push_back(column);
    }
  }

  std::vector<double> cached_part;
  std::vector<double> missing_part;
  for (Index r = 0; r < arrays.count; ++r) {
    cached_part.clear();
    for (std::size_t j = 0; j < columns.size(); ++j) {
      (cache.contains(columns[j]) ? cached_part : missing_part)
          .push_back(arrays.vectors[r * columns.size() + j]);
    }
    add_scaled_rows(kernel_rows, cached_part.data(), rows, arrays.sums + r * std::ssize(rows),
                    arrays.squares + r * std::ssize(rows), *meter_);
  }
  arrays.vectors = missing_part;
  return missing.empty() ? 0 : add_computed(rows, missing, precision_of<T>, arrays);
}

}  // namespace mercer

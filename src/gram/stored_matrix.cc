#include "gram/stored_matrix.h"

#include <array>

#include "gram/stored_rows.h"

namespace mercer {
namespace {

/// Never a multiple of 256, which would put a whole column in a few of the cache's sets.
Index stored_stride(Index capacity) {
  const Index stride = round_up(capacity + 1, 16);
  return stride % 256 == 0 ? stride + 16 : stride;
}

template <Real T>
class StoredIn final : public StoredMatrix {
 public:
  explicit StoredIn(Index capacity)
      : stride_(stored_stride(capacity)), values_(capacity * stride_) {}

  [[nodiscard]] Index touched_bytes() const override {
    return bytes_of<T> * stride_ * std::ssize(kernel_rows_);
  }

  void offer(Gram& gram, Indices rows, Index known, const Screen& screen) override {
    // The kernel rows of those that are turned away serve the next, while they are still in cache.
    const Index at_once = screen ? 768 : std::ssize(rows);
    for (Index first = 0; first < std::ssize(rows); first += at_once) {
      const Indices some = rows.subspan(first, std::min(at_once, std::ssize(rows) - first));
      const Index count = std::ssize(some);
      const Index held = size() + waiting();
      while (std::ssize(kernel_rows_) < held + count) {
        kernel_rows_.push_back(&values_[stride_ * std::ssize(kernel_rows_)]);
      }
      if (known > 0) gram.block<T>(some, Indices(members_).first(known), part(held, count, 0));
      std::vector<char> passes(count, 1);
      parallel_for(screen ? count : 0, grain_for(known), [&](Index begin, Index end) {
        std::vector<double> entries(known);
        for (Index k = begin; k < end; ++k) {
          std::copy_n(kernel_rows_[held + k], known, entries.begin());
          passes[k] = screen(first + k, entries.data()) ? 1 : 0;
        }
      });
      for (Index k = 0; k < count; ++k) {
        if (passes[k] == 0) continue;
        std::swap(kernel_rows_[size() + waiting()], kernel_rows_[held + k]);
        waiting_.push_back(some[k]);
      }
    }
  }

  void admit(Gram& gram, Index known, Index step) override {
    if (waiting_.empty()) return;
    if (known < size()) {
      gram.block<T>(waiting_, Indices(members_).subspan(known), part(size(), waiting(), known));
    }
    gram.view(waiting_, gram.meter())
        .template lower_triangle<T>(part(size(), waiting(), size()), step);
    mirror(gram.meter());
    for (const Index row : std::exchange(waiting_, {})) {
      members_.push_back(row);
      roundings_.push_back(gram.rounding(row, precision_of<T>));
      magnitudes_.push_back(gram.magnitude(row));
    }
  }

  void keep(Indices places) override {
    const Index count = std::ssize(places);
    parallel_for(count, grain_for(count), [&](Index begin, Index end) {
      std::vector<T> before(size());
      for (Index k = begin; k < end; ++k) {
        T* kernel_row = kernel_rows_[places[k]];
        std::copy_n(kernel_row, size(), before.begin());
        std::ranges::transform(places, kernel_row, [&](Index j) { return before[j]; });
      }
    });
    std::vector<T*> kept = gather(kernel_rows_, places);
    for (const Index place : places) kernel_rows_[place] = nullptr;
    std::ranges::copy_if(kernel_rows_, std::back_inserter(kept), std::identity());
    kernel_rows_ = std::move(kept);
    members_ = gather(members_, places);
    roundings_ = gather(roundings_, places);
    magnitudes_ = gather(magnitudes_, places);
  }

  [[nodiscard]] Traits traits() const override {
    return {.size = size(),
            .is_free = true,
            .has_free_diagonal = true,
            .fastest = precision_of<T>,
            .cycles_per_entry = 2};
  }
  void diagonal(Indices rows, double* out, Meter& /*meter*/) const override {
    for (const Index i : rows) *out++ = kernel_rows_[i][i];
  }
  [[nodiscard]] RowRounding rounding(Index i, Precision /*precision*/) const override {
    return roundings_[i];
  }
  [[nodiscard]] double magnitude(Index j) const override { return magnitudes_[j]; }

  void block(Indices rows, Indices columns, RowPointers<float> out,
             Meter& /*meter*/) const override {
    copy_from_rows(pointers_to(rows), columns, out);
  }
  void block(Indices rows, Indices columns, RowPointers<double> out,
             Meter& /*meter*/) const override {
    copy_from_rows(pointers_to(rows), columns, out);
  }
  Index product(Indices rows, Indices columns, Precision /*precision*/, ProductArrays arrays,
                Meter& meter) const override {
    const std::vector<const T*> stored = pointers_to(columns);
    for (Index r = 0; r < arrays.count; ++r) {
      add_scaled_rows(stored, arrays.vectors.data() + r * std::ssize(columns), rows,
                      arrays.sums + r * std::ssize(rows), arrays.squares + r * std::ssize(rows),
                      meter);
    }
    return 0;
  }

 private:
  [[nodiscard]] std::vector<const T*> pointers_to(Indices rows) const {
    std::vector<const T*> result(rows.size());
    std::ranges::transform(rows, result.begin(), [&](Index i) { return kernel_rows_[i]; });
    return result;
  }

  /// Some kernel rows, from that column on.
  [[nodiscard]] std::vector<T*> part(Index first, Index count, Index column) const {
    std::vector<T*> result(count);
    for (Index k = 0; k < count; ++k) result[k] = kernel_rows_[first + k] + column;
    return result;
  }

  /// Copies the kernel rows of those that wait into the columns of the same numbers.
  void mirror(Meter& meter) {
    // Both sides of a square are read and written in whole runs of cache lines.
    constexpr Index side = 64;
    const Index total = size() + waiting();
    parallel_for(total, side * grain_for(side * waiting()), [&](Index from, Index to) {
      meter.check();
      std::array<T, side * side> square;
      for (Index top = from; top < to; top += side) {
        const Index height = std::min(side, to - top);
        for (Index left = std::max(top, size()); left < total; left += side) {
          const Index right = std::min(left + side, total);
          for (Index j = left; j < right; ++j) {
            std::copy_n(kernel_rows_[j] + top, std::min(height, j - top),
                        &square[(j - left) * side]);
          }
          for (Index i = top; i < top + height; ++i) {
            T* kernel_row = kernel_rows_[i];
            for (Index j = std::max(left, i + 1); j < right; ++j)
              kernel_row[j] = square[(j - left) * side + i - top];
          }
        }
      }
    });
  }

  Index stride_;
  Buffer<T> values_;
  std::vector<T*> kernel_rows_;  ///< The members', then those of the rows that wait, then spares.
  std::vector<RowRounding> roundings_;
  std::vector<double> magnitudes_;
};

}  // namespace

std::shared_ptr<StoredMatrix> StoredMatrix::with_room(Index capacity, Precision precision) {
  if (precision == Precision::float32) return std::make_shared<StoredIn<float>>(capacity);
  return std::make_shared<StoredIn<double>>(capacity);
}

Index StoredMatrix::bytes(Index capacity, Precision precision) {
  constexpr Index bookkeeping = 64;
  return capacity * ((precision == Precision::float32 ? 4 : 8) * (capacity + 32) + bookkeeping);
}

}  // namespace mercer

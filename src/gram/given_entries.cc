#include "gram/given_entries.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "compute/dense.h"
#include "compute/parallel.h"
#include "gram/entry_store.h"
#include "gram/row_keys.h"

namespace mercer {
namespace {

void read_row(const MatrixView& x, Index row, Indices columns, double* out) {
  const auto read = [&](const auto& stored) {
    std::ranges::transform(columns, out, [&](Index column) -> double {
      if constexpr (requires { stored.offsets; }) {
        return value_at(x, row, column);
      } else {
        return stored.values[row * x.columns() + column];
      }
    });
  };
  std::visit(read, x.storage());
}

}  // namespace

double GivenEntries::checked(double entry, Index row, Index column) const {
  if (std::isfinite(entry) || non_finite_ == NonFinite::keep) return entry;
  throw std::invalid_argument(fmt::format("the kernel's value at row {}, column {} (from 0) is {}",
                                          row, column, std::isnan(entry) ? "NaN" : "infinite"));
}

GivenEntries::GivenEntries(const Kernel& kernel, Index chunk_entries, NonFinite non_finite)
    : custom_(std::get_if<Custom>(&kernel)),
      chunk_entries_(chunk_entries),
      non_finite_(non_finite) {
  if (auto rules = kernel_rules(kernel).sequences) sequences_.emplace(std::move(*rules));
  if (custom_ != nullptr && !custom_->block) {
    throw std::invalid_argument(
        "the kernel is a function of the user's own, which a model file cannot hold: give it with "
        "mercer.load(path, kernel=...) in Python, or with_kernel in C++");
  }
}

void GivenEntries::block(const MatrixView& x, Indices rows, const MatrixView& z, Indices columns,
                         RowPointers<double> out, Meter& meter) const {
  if (custom_ && custom_->store) return recall(x, rows, z, columns, out, meter);
  meter.charge(std::ssize(rows) * std::ssize(columns));
  if (sequences_) return sequences_->block(x, rows, z, columns, out, meter);
  if (custom_) {
    // That made sure of the budget for the whole. Each call is now counted as it is made.
    meter.refund(std::ssize(rows) * std::ssize(columns));
    ask(x, rows, z, columns, out, meter);
    return;
  }
  parallel_for(std::ssize(rows), grain_for(4 * std::ssize(columns)), [&](Index begin, Index end) {
    meter.check();
    for (Index i = begin; i < end; ++i) {
      read_row(x, rows[i], columns, out[i]);
      for (Index j = 0; j < std::ssize(columns); ++j) {
        if (!std::isfinite(out[i][j])) checked(out[i][j], rows[i], columns[j]);
      }
    }
  });
}

/// A call cannot be interrupted, so under a deadline each takes a small part of the time left. With
/// a store, a kill loses a small part of the work, and a few seconds at the most.
Index GivenEntries::next_chunk(const Meter& meter) const {
  constexpr double long_enough_for_a_store = 100;
  const std::optional<double> deadline = meter.seconds_to_deadline();
  const bool stores = custom_->store != nullptr;
  if (!deadline && !stores) return chunk_entries_;
  const double left = std::min(deadline.value_or(1e300), stores ? long_enough_for_a_store : 1e300);
  const auto asked = static_cast<double>(entries_);
  const double timely = left / 20 * (asked + 16) / std::max(seconds_, 1e-9);
  const double grown = stores ? 64 + asked / 16 : 16 + 8 * asked;
  return static_cast<Index>(
      std::clamp(std::min(timely, grown), 1.0, static_cast<double>(chunk_entries_)));
}

std::vector<std::uint64_t> GivenEntries::keys_of(const MatrixView& x, Indices rows) const {
  if (!custom_->keys) return row_keys(x, rows);
  std::vector<std::uint64_t> keys(rows.size());
  const std::lock_guard lock(calling_);
  custom_->keys(take_rows(x, rows), keys);
  return keys;
}

void GivenEntries::recall(const MatrixView& x, Indices rows, const MatrixView& z, Indices columns,
                          RowPointers<double> out, Meter& meter) const {
  if (rows.empty() || columns.empty()) return;
  const Index height = std::ssize(rows);
  std::vector<std::uint64_t> keys = keys_of(x, rows);
  std::ranges::copy(keys_of(z, columns), std::back_inserter(keys));
  std::vector<Index> numbers(rows.begin(), rows.end());
  numbers.insert(numbers.end(), columns.begin(), columns.end());
  // Each list of places is all among the rows, or all among the columns.
  const auto ask_of = [&](Indices a, Indices b, RowPointers<double> part, const Witness& witness) {
    ask(a.front() < height ? x : z, gather(numbers, a), b.front() < height ? x : z,
        gather(numbers, b), part, meter, witness);
  };
  EntryStore::Entries& store = custom_->store->entries();
  const auto lock = store.lock();
  store.meet(keys, [&](Index i, Index j) {
    double entry = 0;
    ask_of({&i, 1}, {&j, 1}, std::array{&entry}, {});
    return entry;
  });
  store.fetch(std::span(keys).first(height), std::span(keys).subspan(height), out,
              [&](Indices a, Indices b, RowPointers<double> part) {
                ask_of(a, b, part,
                       [&](Index top, Index left, Index across, std::span<const double> entries) {
                         store.add(gather(keys, a.subspan(top, entries.size() / across)),
                                   gather(keys, b.subspan(left, across)), entries);
                       });
              });
}

double GivenEntries::entry_of(const MatrixView& x, Index i, Index j, Meter& meter) const {
  double entry = 0;
  ask(x, {&i, 1}, x, {&j, 1}, std::array{&entry}, meter);
  return entry;
}

bool GivenEntries::can_complete(const MatrixView& x, Meter& meter) const {
  constexpr Index strip = 64;
  constexpr Index for_confirming = 3;  // What another process may start to write.
  if (!custom_ || !custom_->store) return false;
  const std::vector<std::uint64_t> keys = keys_of(x, all_indices(x.rows()));
  EntryStore::Entries& store = custom_->store->entries();
  const auto lock = store.lock();
  store.meet(keys, [&](Index i, Index j) { return entry_of(x, i, j, meter); });
  Index left = meter.evaluations_left().value() - for_confirming;
  if (custom_->diagonal)
    left -= std::ranges::count_if(keys, [&](std::uint64_t key) { return !store.diagonal(key); });
  std::vector<double> unused(strip * x.rows());
  for (Index first = 0; first < x.rows() && left >= 0; first += strip) {
    const Index height = std::min(strip, x.rows() - first);
    store.fetch(
        std::span(keys).subspan(first, height), keys, row_pointers(unused.data(), height, x.rows()),
        [&](Indices a, Indices b, RowPointers<double>) { left -= std::ssize(a) * std::ssize(b); });
  }
  return left >= 0;
}

void GivenEntries::recall_diagonal(const MatrixView& x, Indices rows, double* out,
                                   Meter& meter) const {
  if (rows.empty()) return;
  const std::vector<std::uint64_t> keys = keys_of(x, rows);
  EntryStore::Entries& store = custom_->store->entries();
  const auto lock = store.lock();
  store.meet(keys, [&](Index i, Index j) { return entry_of(x, rows[i], rows[j], meter); });
  std::vector<Index> missing = all_indices(std::ssize(rows));
  std::erase_if(missing, [&](Index i) { return store.diagonal(keys[i]).has_value(); });
  std::vector<double> values(missing.size());
  ask_diagonal(x, gather(rows, missing), values.data(), meter,
               [&](Index top, Index, Index, std::span<const double> entries) {
                 store.add(gather(keys, Indices(missing).subspan(top, entries.size())), {},
                           entries);
               });
  for (std::size_t i = 0; i < rows.size(); ++i) out[i] = store.diagonal(keys[i]).value_or(0);
  for (std::size_t k = 0; k < missing.size(); ++k) out[missing[k]] = values[k];
}

void GivenEntries::ask(const MatrixView& x, Indices rows, const MatrixView& z, Indices columns,
                       RowPointers<double> out, Meter& meter, const Witness& witness) const {
  const std::lock_guard lock(calling_);
  const Index height = std::ssize(rows);
  const Index width = std::ssize(columns);
  std::vector<double> entries;
  for (Index left = 0, across = 0; left < width && height > 0; left += across) {
    const Index most = next_chunk(meter);
    across = std::min(width - left, std::max(most / height, static_cast<Index>(std::sqrt(most))));
    const Matrix b = take_rows(z, columns.subspan(left, across));
    for (Index top = 0, down = 0; top < height; top += down) {
      down = std::clamp<Index>(next_chunk(meter) / across, 1, height - top);
      meter.charge(down * across);
      entries.assign(down * across, std::numeric_limits<double>::quiet_NaN());
      const double started = meter.seconds();
      custom_->block(take_rows(x, rows.subspan(top, down)), b, entries);
      seconds_ += meter.seconds() - started;
      entries_ += down * across;
      for (Index i = top, at = 0; i < top + down; ++i) {
        for (Index j = left; j < left + across; ++j) {
          out[i][j] = checked(entries[at++], rows[i], columns[j]);
        }
      }
      if (witness && are_finite(entries)) witness(top, left, across, entries);
    }
  }
}

void GivenEntries::ask_diagonal(const MatrixView& x, Indices rows, double* out, Meter& meter,
                                const Witness& witness) const {
  const std::lock_guard lock(calling_);
  for (Index first = 0, count = 0; first < std::ssize(rows); first += count) {
    count = std::min(next_chunk(meter), std::ssize(rows) - first);
    meter.charge(count);
    const double started = meter.seconds();
    custom_->diagonal(take_rows(x, rows.subspan(first, count)), std::span(out + first, count));
    seconds_ += meter.seconds() - started;
    entries_ += count;
    const std::span<const double> entries(out + first, count);
    if (witness && are_finite(entries)) witness(first, 0, 1, entries);
  }
}

void GivenEntries::diagonal(const MatrixView& x, Indices rows, double* out, Meter& meter) const {
  const Index count = std::ssize(rows);
  if (!custom_ || custom_->constant_diagonal || custom_->diagonal) {
    if (sequences_) {
      std::fill_n(out, count, 1.0);
    } else if (!custom_) {
      meter.charge(count);
      std::ranges::transform(rows, out, [&](Index row) { return value_at(x, row, row); });
    } else if (custom_->constant_diagonal) {
      std::fill_n(out, count, *custom_->constant_diagonal);
    } else if (custom_->store) {
      recall_diagonal(x, rows, out, meter);
    } else {
      ask_diagonal(x, rows, out, meter);
    }
    for (Index i = 0; i < count; ++i) checked(out[i], rows[i], rows[i]);
    return;
  }
  // Squares along the diagonal save calls and waste entries: at most 3% of a budget.
  constexpr Index widest = 8;
  const Index spare = meter.evaluations_left().value_or(32 * widest * count) / 32;
  const Index step = std::clamp<Index>(spare / std::max<Index>(count, 1), 1, widest);
  std::vector<double> square(step * step);
  const std::vector<double*> kernel_rows = row_pointers(square.data(), step, step);
  for (Index first = 0; first < count; first += step) {
    const Indices some = rows.subspan(first, std::min(step, count - first));
    block(x, some, x, some, kernel_rows, meter);
    for (Index k = 0; k < std::ssize(some); ++k) out[first + k] = kernel_rows[k][k];
  }
}

}  // namespace mercer

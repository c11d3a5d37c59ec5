#include "gram/given_entries.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "compute/dense.h"
#include "compute/parallel.h"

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
  if (custom_ != nullptr && !custom_->block) {
    throw std::invalid_argument(
        "the kernel is a function of the user's own, which a model file cannot hold: give it with "
        "mercer.load(path, kernel=...) in Python, or with_kernel in C++");
  }
}

void GivenEntries::block(const MatrixView& x, Indices rows, const MatrixView& z, Indices columns,
                         RowPointers<double> out, Meter& meter) const {
  meter.charge(std::ssize(rows) * std::ssize(columns));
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

/// A call cannot be interrupted, so under a deadline each takes a small part of the time left.
Index GivenEntries::next_chunk(const Meter& meter) const {
  const std::optional<double> left = meter.seconds_to_deadline();
  if (!left) return chunk_entries_;
  const auto asked = static_cast<double>(entries_);
  const double timely = *left / 20 * (asked + 16) / std::max(seconds_, 1e-9);
  return static_cast<Index>(
      std::clamp(std::min(timely, 16 + 8 * asked), 1.0, static_cast<double>(chunk_entries_)));
}

void GivenEntries::ask(const MatrixView& x, Indices rows, const MatrixView& z, Indices columns,
                       RowPointers<double> out, Meter& meter) const {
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
    }
  }
}

void GivenEntries::ask_diagonal(const MatrixView& x, Indices rows, double* out,
                                Meter& meter) const {
  const std::lock_guard lock(calling_);
  for (Index first = 0, count = 0; first < std::ssize(rows); first += count) {
    count = std::min(next_chunk(meter), std::ssize(rows) - first);
    meter.charge(count);
    const double started = meter.seconds();
    custom_->diagonal(take_rows(x, rows.subspan(first, count)), std::span(out + first, count));
    seconds_ += meter.seconds() - started;
    entries_ += count;
  }
}

void GivenEntries::diagonal(const MatrixView& x, Indices rows, double* out, Meter& meter) const {
  const Index count = std::ssize(rows);
  if (!custom_ || custom_->constant_diagonal || custom_->diagonal) {
    if (!custom_) {
      meter.charge(count);
      std::ranges::transform(rows, out, [&](Index row) { return value_at(x, row, row); });
    } else if (custom_->constant_diagonal) {
      std::fill_n(out, count, *custom_->constant_diagonal);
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

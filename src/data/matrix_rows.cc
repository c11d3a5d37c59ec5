#include "data/matrix_rows.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "compute/huge_pages.h"
#include "compute/parallel.h"

namespace mercer {
namespace {

template <Real T>
void check_sizes(const DenseRows<T>& dense, Index rows, Index columns) {
  const Index size = std::ssize(dense.values);
  if (columns == 0 ? size != 0 : size % columns != 0 || size / columns != rows) {
    throw std::invalid_argument(
        fmt::format("a {} × {} matrix cannot be made of {} values", rows, columns, size));
  }
}

template <Real T, SparseIndex I>
void check_sizes(const CsrRows<T, I>& csr, Index rows, Index /*columns*/) {
  if (std::ssize(csr.offsets) - 1 != rows || csr.values.size() != csr.indices.size()) {
    throw std::invalid_argument(
        fmt::format("a CSR matrix of {} rows needs one offset more than that, and an index for "
                    "each value; it has {} offsets, {} indices and {} values",
                    rows, csr.offsets.size(), csr.indices.size(), csr.values.size()));
  }
}

template <Real T>
void check_indices(const DenseRows<T>& /*dense*/, Index /*columns*/) {}

template <Real T, SparseIndex I>
void check_indices(const CsrRows<T, I>& csr, Index columns) {
  for (Index row = 0; row + 1 < std::ssize(csr.offsets); ++row) {
    const Index begin = csr.offsets[row];
    const Index end = csr.offsets[row + 1];
    if (begin < 0 || end < begin || end > std::ssize(csr.values)) {
      throw std::invalid_argument(
          fmt::format("row {} of X has the CSR offsets {} and {}, which do not rise within 0 to {}",
                      row, begin, end, csr.values.size()));
    }
    for (Index e = begin, previous = -1; e < end; previous = csr.indices[e++]) {
      if (csr.indices[e] <= previous || csr.indices[e] >= columns) {
        throw std::invalid_argument(
            fmt::format("row {} of X has the column index {}; indices must rise, from 0 to {}", row,
                        csr.indices[e], columns - 1));
      }
    }
  }
}

template <Real T>
bool all_finite(std::span<const T> values) {
  std::atomic<bool> finite = true;
  parallel_for(std::ssize(values), 4 * grain_for(0), [&](Index begin, Index end) {
    T flag = 0;  // In this form, with no early exit, compilers vectorise the loop.
    for (Index e = begin; e < end; ++e) flag = values[e] * 0 == 0 ? flag : 1;
    if (flag != 0) finite = false;
  });
  return finite;
}

template <Real T>
Matrix take(const DenseRows<T>& dense, Indices rows, Index columns) {
  std::vector<T> values;
  values.reserve(rows.size() * columns);
  prepare_huge_pages(values.data(), values.capacity() * sizeof(T));
  for (const Index row : rows) {
    const auto source = dense.values.subspan(row * columns, columns);
    values.insert(values.end(), source.begin(), source.end());
  }
  return {std::move(values), std::ssize(rows), columns};
}

template <Real T, SparseIndex I>
Matrix take(const CsrRows<T, I>& csr, Indices rows, Index columns) {
  std::vector<I> offsets{0};
  for (const Index row : rows) {
    offsets.push_back(offsets.back() + (csr.offsets[row + 1] - csr.offsets[row]));
  }
  std::vector<T> values(offsets.back());
  std::vector<I> indices(offsets.back());
  for (std::size_t k = 0; k < rows.size(); ++k) {
    const Index from = csr.offsets[rows[k]];
    const Index count = offsets[k + 1] - offsets[k];
    std::copy_n(csr.values.begin() + from, count, values.begin() + offsets[k]);
    std::copy_n(csr.indices.begin() + from, count, indices.begin() + offsets[k]);
  }
  return {std::move(values), std::move(indices), std::move(offsets), columns};
}

constexpr std::uint64_t odd = 0x9E3779B97F4A7C15;  // 2⁶⁴ over the golden ratio.

/// The hashes of a row's entries are added up, so a zero must give 0.
std::uint64_t hash_entry(Index column, double value) {
  std::uint64_t bits = std::bit_cast<std::uint64_t>(value + 0.0);  // −0 becomes 0.
  bits = (bits ^ bits >> 32) * (odd * static_cast<std::uint64_t>(2 * column + 1));
  return bits ^ bits >> 29;
}

}  // namespace

MatrixView::MatrixView(Storage storage, Index rows, Index columns)
    : storage_(storage), rows_(rows), columns_(columns) {
  if (rows < 0 || columns < 0 || columns >= max_columns) {
    throw std::invalid_argument(fmt::format(
        "a matrix cannot be {} × {}: sizes start at 0, and columns end below 2^40", rows, columns));
  }
  std::visit([&](const auto& stored) { check_sizes(stored, rows, columns); }, storage_);
}

double value_at(const MatrixView& x, Index row, Index column) {
  const auto find = [&](const auto& rows) -> double {
    if constexpr (requires { rows.offsets; }) {
      const auto end = rows.indices.begin() + rows.offsets[row + 1];
      const auto found = std::lower_bound(rows.indices.begin() + rows.offsets[row], end, column);
      return found != end && *found == column ? rows.values[found - rows.indices.begin()] : 0;
    } else {
      return rows.values[row * x.columns() + column];
    }
  };
  return std::visit(find, x.storage());
}

Index stored_per_row(const MatrixView& x) {
  const Index stored =
      std::visit([](const auto& rows) { return std::ssize(rows.values); }, x.storage());
  return stored / std::max<Index>(x.rows(), 1);
}

bool are_finite(std::span<const double> values) { return all_finite(values); }

void check_contents(const MatrixView& x) {
  const auto check = [&](const auto& rows) {
    check_indices(rows, x.columns());
    return all_finite(rows.values);
  };
  if (std::visit(check, x.storage())) return;
  for (Index row = 0; row < x.rows(); ++row) {
    for_each_nonzero(x, row, [&](Index column, double value) {
      if (std::isfinite(value)) return;
      throw std::invalid_argument(fmt::format("X contains {} at row {}, column {} (from 0)",
                                              std::isnan(value) ? "NaN" : "infinity", row, column));
    });
  }
}

Matrix take_rows(const MatrixView& x, Indices rows) {
  return std::visit([&](const auto& stored) { return take(stored, rows, x.columns()); },
                    x.storage());
}

std::vector<std::uint64_t> hash_rows(const MatrixView& x, Indices rows) {
  std::vector<std::uint64_t> hashes(rows.size());
  const auto hash_row = [&](const auto& stored, Index row) {
    std::uint64_t hash = 0;
    if constexpr (requires { stored.offsets; }) {
      for (Index e = stored.offsets[row]; e < stored.offsets[row + 1]; ++e) {
        hash += hash_entry(stored.indices[e], stored.values[e]);
      }
    } else {
      const auto values = stored.values.subspan(row * x.columns(), x.columns());
      for (Index j = 0; j < std::ssize(values); ++j) hash += hash_entry(j, values[j]);
    }
    return hash;
  };
  parallel_for(std::ssize(rows), grain_for(stored_per_row(x)), [&](Index begin, Index end) {
    std::visit(
        [&](const auto& stored) {
          for (Index k = begin; k < end; ++k) hashes[k] = hash_row(stored, rows[k]);
        },
        x.storage());
  });
  return hashes;
}

std::uint64_t mix_hash(std::uint64_t hash, double value) {
  hash = (hash ^ hash >> 32) * odd + hash_entry(0, value);
  return (hash ^ hash >> 32) * odd;
}

bool same_row(const MatrixView& x, Index i, const MatrixView& z, Index j) {
  const auto* first = std::get_if<DenseRows<double>>(&x.storage());
  const auto* second = std::get_if<DenseRows<double>>(&z.storage());
  if (first != nullptr && second != nullptr && x.columns() == z.columns()) {
    return std::ranges::equal(first->values.subspan(i * x.columns(), x.columns()),
                              second->values.subspan(j * z.columns(), z.columns()));
  }
  std::vector<std::pair<Index, double>> entries;
  entries.reserve(stored_per_row(x));
  for_each_nonzero(x, i, [&](Index column, double value) { entries.emplace_back(column, value); });
  std::size_t next = 0;
  bool same = true;
  for_each_nonzero(z, j, [&](Index column, double value) {
    same = same && next < entries.size() && entries[next] == std::pair(column, value);
    ++next;
  });
  return same && next == entries.size();
}

std::vector<Index> all_indices(Index count) {
  std::vector<Index> indices(count);
  std::iota(indices.begin(), indices.end(), Index{0});
  return indices;
}

}  // namespace mercer

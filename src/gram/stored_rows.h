/// Blocks and products from kernel rows (equally, columns of the kernel matrix) that are already
/// in memory. Both move 4 or 8 bytes for each entry, and are bound by that.
#pragma once

#include <algorithm>
#include <vector>

#include "compute/parallel.h"
#include "compute/vectors.h"
#include "gram/source.h"

namespace mercer {

/// out[i][j] = kernel_rows[i][columns[j]].
template <Real Stored, Real T>
void copy_from_rows(const std::vector<const Stored*>& kernel_rows, Indices columns,
                    RowPointers<T> out) {
  parallel_for(std::ssize(kernel_rows), grain_for(std::ssize(columns)),
               [&](Index begin, Index end) {
                 for (Index i = begin; i < end; ++i) {
                   std::ranges::transform(columns, out[i], [kernel_row = kernel_rows[i]](Index j) {
                     return static_cast<T>(kernel_row[j]);
                   });
                 }
               });
}

/// Adds Σ_j kernel_rows[j][rows[i]]·vector[j] to sums[i], and the squares of those terms to
/// squares[i]. Rows that lie close together are taken with all those between them.
template <Real Stored>
void add_scaled_rows(const std::vector<const Stored*>& kernel_rows, const double* vector,
                     Indices rows, double* sums, double* squares, Meter& meter) {
  // Up to where the rows from `begin` on rise in small steps.
  const auto end_of_run = [&](Index begin, Index end) {
    constexpr Index widest_gap = 48;
    Index next = begin + 1;
    while (next < end && rows[next] > rows[next - 1] && rows[next] <= rows[next - 1] + widest_gap)
      ++next;
    return next;
  };
  const auto add_run = [&](Index begin, Index end) {
    const Index low = rows[begin];
    const Index span = rows[end - 1] - low + 1;
    if (end - begin < 8 || span > 12 * (end - begin)) return false;
    std::vector<double> own(2 * span);
    vector_routines<Stored>().add_scaled_rows(kernel_rows, vector, low, span, own.data(),
                                              &own[span]);
    for (Index i = begin; i < end; ++i) {
      sums[i] += own[rows[i] - low];
      squares[i] += own[span + rows[i] - low];
    }
    return true;
  };
  // A piece of each kernel row should be long enough for the memory to stream it.
  const Index grain = std::max<Index>(std::clamp<Index>(std::ssize(rows) / 8, 512, 2048),
                                      4 * grain_for(std::ssize(kernel_rows)));
  parallel_for(std::ssize(rows), grain, [&](Index begin, Index end) {
    meter.check();
    std::vector<Index> scattered;
    for (Index first = begin, last = 0; first < end; first = last) {
      last = end_of_run(first, end);
      for (Index i = add_run(first, last) ? last : first; i < last; ++i) scattered.push_back(i);
    }
    for (std::size_t j = 0; j < kernel_rows.size(); ++j) {
      for (const Index i : scattered) {
        const double term = kernel_rows[j][rows[i]] * vector[j];
        sums[i] += term;
        squares[i] += term * term;
      }
    }
  });
}

}  // namespace mercer

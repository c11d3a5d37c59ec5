/// LIBSVM's rows for a precomputed kernel: index j holds the kernel's value with training row j,
/// from 1, and index 0 holds the row's own number.
#pragma once

#include <vector>

#include "io/table.h"

namespace mercer::io {

/// CSR rows of the values with the first `count` training rows. Throws FileError if the file does
/// not reach that far.
[[nodiscard]] Matrix kernel_values(const LibsvmRows& rows, Index count);

/// Each row's own number. Throws FileError unless it has one, and the file has that index.
[[nodiscard]] std::vector<Index> row_numbers(const LibsvmRows& rows);

/// The square matrix among rows with those numbers, which may be any subset in any order.
[[nodiscard]] Matrix kernel_matrix(const LibsvmRows& rows, const std::vector<Index>& numbers);

}  // namespace mercer::io

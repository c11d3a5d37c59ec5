#include "io/kernel_rows.h"

#include <fmt/core.h>
#include <mercer/errors.h>

#include <algorithm>
#include <cmath>

#include "data/matrix_rows.h"

namespace mercer::io {

Matrix kernel_values(const LibsvmRows& rows, Index count) {
  if (rows.largest_index < count) {
    rows.origin.fail(
        fmt::format("a precomputed kernel needs each row's values with training rows 1 to {}, but "
                    "the largest index is {}",
                    count, rows.largest_index));
  }
  std::vector<double> values;
  std::vector<Index> columns, offsets{0};
  for (Index row = 0; row < rows.rows(); ++row) {
    for (Index entry = rows.offsets[row]; entry < rows.offsets[row + 1]; ++entry) {
      if (rows.indices[entry] == 0 || rows.indices[entry] > count) continue;
      values.push_back(rows.values[entry]);
      columns.push_back(rows.indices[entry] - 1);
    }
    offsets.push_back(std::ssize(values));
  }
  return {std::move(values), std::move(columns), std::move(offsets), count};
}

std::vector<Index> row_numbers(const LibsvmRows& rows) {
  std::vector<Index> numbers;
  for (Index row = 0; row < rows.rows(); ++row) {
    const Index first = rows.offsets[row];
    const bool has_number = first < rows.offsets[row + 1] && rows.indices[first] == 0;
    const double number = has_number ? rows.values[first] : 0;
    if (number < 1 || number > static_cast<double>(rows.largest_index) ||
        number != std::floor(number)) {
      throw FileError(fmt::format(
          "{}, {}: a precomputed kernel's row must start with 0:ROW, its own number from 1 to {}",
          rows.origin.file, rows.origin.place(row), rows.largest_index));
    }
    numbers.push_back(static_cast<Index>(number));
  }
  return numbers;
}

Matrix kernel_matrix(const LibsvmRows& rows, const std::vector<Index>& numbers) {
  const Index size = rows.rows();
  std::vector<Index> rising = all_indices(size);
  std::ranges::sort(rising, {}, [&](Index column) { return numbers[column]; });
  std::vector<double> values(size * size);
  for (Index row = 0; row < size; ++row) {
    Index entry = rows.offsets[row];
    const Index end = rows.offsets[row + 1];
    for (const Index column : rising) {
      while (entry < end && rows.indices[entry] < numbers[column]) ++entry;
      if (entry < end && rows.indices[entry] == numbers[column]) {
        values[row * size + column] = rows.values[entry];
      }
    }
  }
  return {std::move(values), size, size};
}

}  // namespace mercer::io

/// The rows of a data file, with its own indices and labels.
#pragma once

#include "data/matrix_rows.h"
#include "io/table.h"

namespace mercer::libsvm {

using io::LibsvmRows;

/// Throws unless the data is a LIBSVM file that is held in memory.
[[nodiscard]] const LibsvmRows& rows_of(const Dataset& data);

/// Some labelled rows, which keep the whole file's range of indices.
[[nodiscard]] LibsvmRows select_rows(const LibsvmRows& rows, Indices chosen);

/// The distinct labels by first appearance, except that −1 and 1 alone come as 1 and −1. Throws
/// FileError if a classifier cannot have that many.
[[nodiscard]] std::vector<double> class_labels(const LibsvmRows& rows);

}  // namespace mercer::libsvm

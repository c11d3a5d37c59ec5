/// The rows of a data file, with its own indices and labels.
#pragma once

#include <filesystem>
#include <memory>

#include "console.h"
#include "data/matrix_rows.h"
#include "io/table.h"

namespace mercer::cli::libsvm {

using io::LibsvmRows;

[[nodiscard]] std::shared_ptr<const LibsvmRows> read_rows(const std::filesystem::path& path,
                                                          ReadOptions options,
                                                          const Console& console);

/// Some labelled rows, which keep the whole file's range of indices.
[[nodiscard]] LibsvmRows select_rows(const LibsvmRows& rows, Indices chosen);

/// The distinct labels by first appearance, except that −1 and 1 alone come as 1 and −1. Throws
/// FileError if a classifier cannot have that many.
[[nodiscard]] std::vector<double> class_labels(const LibsvmRows& rows);

}  // namespace mercer::cli::libsvm

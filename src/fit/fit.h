/// The library's `fit`, for what is built on it.
#pragma once

#include <mercer/fit.h>

namespace mercer {

/// As `fit`, but it does without the rows that an approximation would be validated on, even if the
/// limits would allow it them all.
[[nodiscard]] Model fit_validated(const MatrixView& x, const Targets& y, const Problem& problem,
                                  const Limits& limits, const Options& options);

/// The cells method with no limit but any on memory, on cells of at most that many rows. Its time
/// grows as the rows do.
[[nodiscard]] Model fit_cells(const MatrixView& x, const Targets& y, const Problem& problem,
                              Index cell_rows, std::optional<Index> memory_bytes,
                              const Options& options);

}  // namespace mercer

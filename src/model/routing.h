/// Finding the cells of a partition that speak for a row.
#pragma once

#include <mercer/model.h>

#include <functional>

#include "compute/meter.h"
#include "data/matrix_rows.h"

namespace mercer {

/// A sliver is not worth a cell's work, so a side's say fades out before it is that small. The
/// share of a split's width that this takes, at each end, is at most the second.
inline constexpr double sliver_weight = 0.02;
inline constexpr double widest_fade = 0.499;

/// What a child of a split holds for a cell, and back.
constexpr Index flip_cell(Index number) { return -1 - number; }

/// The split's score of each row. It charges the meter one evaluation for a projection, two for
/// the kernel's own distance, and for a single feature its share of a row.
[[nodiscard]] std::vector<double> score_rows(const Split& split, const Kernel& kernel,
                                             const MatrixView& x, Indices rows, Meter& meter);

/// Calls visit(cell, some of `rows`, their weights), one cell after another. A row's weights add up
/// to 1. Across a split's width they pass linearly from one side to the other, so the model is
/// continuous.
void route(const Partition& partition, const Kernel& kernel, const MatrixView& x, Indices rows,
           Meter& meter, const std::function<void(Index, Indices, std::span<const double>)>& visit);

}  // namespace mercer

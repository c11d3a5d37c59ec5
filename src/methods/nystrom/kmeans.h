/// The centres of a few of Lloyd's iterations on a sample of rows, as landmarks.
#pragma once

#include "compute/meter.h"
#include "data/matrix_rows.h"

namespace mercer {

/// What `kmeans` costs: one evaluation for each distance.
[[nodiscard]] Index kmeans_cost(Index rows, Index count);

/// `rows` are in random order. The centres are float64, and sparse if x is. Throws Interrupted.
[[nodiscard]] Matrix kmeans(const MatrixView& x, Indices rows, Index count, Meter& meter);

}  // namespace mercer

/// What a model's predictions depend on, found by changing one column of some rows at a time.
#pragma once

#include <mercer/auto.h>

#include "compute/meter.h"
#include "data/matrix_rows.h"
#include "model/predictor.h"

namespace mercer::automatic {

/// For each column, the mean squared change in the outputs when it is taken from another row, as a
/// share of the total over the columns. That is Sobol's total index, scaled to add up to 1. `rows`
/// are in a random order. Where the meter allows too few, or nothing matters, the kernel's own
/// widths decide.
[[nodiscard]] std::vector<double> importances_of(const Predictor& predictor, const MatrixView& x,
                                                 Indices rows, Meter& meter);

/// Of the columns that matter most by the model's Insight, as far as the meter allows.
[[nodiscard]] std::vector<Effect> effects_of(const Predictor& predictor, const MatrixView& x,
                                             Indices rows, Meter& meter);

}  // namespace mercer::automatic

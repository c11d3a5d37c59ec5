/// The primal form of a model with the linear kernel: w = Σ coefficient·support vector.
#pragma once

#include <mercer/diagnostics.h>

#include "compute/meter.h"

namespace mercer::diagnostics {

inline constexpr Index most_primal_weights = Index{1} << 26;

/// In the units of the schema's columns and target. Empty if there would be too many weights.
[[nodiscard]] std::optional<ModelDiagnosis::Primal> primal_form(const ModelParts& parts,
                                                                Meter& meter);

}  // namespace mercer::diagnostics

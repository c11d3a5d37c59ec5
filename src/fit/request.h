/// What is checked before a fit is planned.
#pragma once

#include "training/rows.h"

namespace mercer {

/// Throws std::invalid_argument unless the settings are valid, and suit each other and the problem.
void check_request(const Rows& rows, const Limits& limits, const Options& options);

/// Whether the model is an expansion on these very rows, for the same outputs. Every rank calls it.
[[nodiscard]] bool can_resume_from(const ModelParts& model, const Rows& rows);

}  // namespace mercer

/// Plans a job, and runs the plan.
#pragma once

#include "methods/context.h"

namespace mercer {

/// A pilot's result is a new fact, from which it plans again.
[[nodiscard]] Fitted run(const Job& job);

}  // namespace mercer

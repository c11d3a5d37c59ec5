/// The pilot that times the caller's kernel.
#pragma once

#include "methods/context.h"

namespace mercer {

/// Times a few small blocks, in at most some 3% of the time that is left. It is 0 if there was no
/// time to tell.
[[nodiscard]] double time_entries(const FitContext& context);

}  // namespace mercer

/// A warm start never gives a worse model than the one that it starts from.
///
/// Limits that cannot pay to take in that model's support vectors buy a model of fewer rows. The
/// earlier one then stays, unless the new one is clearly better, as it is if the targets have
/// changed.
#pragma once

#include "methods/context.h"

namespace mercer {

/// The evaluations to keep back for comparing the two.
[[nodiscard]] Index kept_to_compare(const Job& job);

/// Leaves the better in `fitted`.
void keep_better_of_start(const Job& job, Fitted& fitted);

}  // namespace mercer

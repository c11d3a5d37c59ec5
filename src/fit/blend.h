/// The sum of cells and a sub-sample. Their errors are largely independent, so where neither is
/// clearly the better, it beats both.
#pragma once

#include "methods/method.h"

namespace mercer {

/// The sub-sample's model becomes the cells' own expansion. Their `choice` has their share.
[[nodiscard]] Fitted blend(Fitted cells, Fitted sample);

/// Fits cells within those limits, and a sub-sample of that many rows with the rest of the job's
/// budget. Their errors on some rows that both do without decide their shares.
[[nodiscard]] Fitted fit_blend(const Job& job, const Limits& for_cells, Index sampled_rows);

}  // namespace mercer

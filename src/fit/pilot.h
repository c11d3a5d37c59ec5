/// Held-out comparisons of a sub-sample with cells, at a small and counted cost.
///
/// Those two are the poles: a sub-sample wins where the kernel is wide and the labels noisy, so
/// that a few rows tell nearly all, and cells win where the kernel is local and every row tells
/// something new. Their errors are largely independent, so where neither is clearly better their
/// blend is.
#pragma once

#include "methods/cells.h"
#include "methods/subsample.h"

namespace mercer {

struct Verdict {
  ErrorEstimate sample;  ///< Of the sub-sample as it stood when the pilot ended.
  ErrorEstimate cells;
  double cells_share = 0;  ///< Their weight in the model: 0, 1, or between for a blend.
  /// What the pool's matrix showed, if cells were not clearly better.
  bool is_low_rank = false;
  bool underfits =
      false;  ///< A part of the rows does much worse with the problem's C than with its λ.
};

/// Under a budget. It tries a few small cells, and grows the pool for as long as that may still be
/// of use, which for a blend is to its final size.
[[nodiscard]] Verdict compare_by_budget(const FitContext& context, Pool& pool, CellFitter& cells);

/// Under any other limit. It compares the sub-sample's present model with cells of about the same
/// cost, on the same rows.
[[nodiscard]] Verdict compare_by_effort(const FitContext& context, Subsampler& subsampler,
                                        CellFitter& cells);

}  // namespace mercer

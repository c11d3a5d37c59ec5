/// The pilot of `auto`: a held-out comparison of a sub-sample with cells, at a small and counted
/// cost.
///
/// Those two are the poles: a sub-sample wins where the kernel is wide and the labels noisy, so
/// that a few rows tell nearly all, and cells win where the kernel is local and every row tells
/// something new. It only measures. The planner chooses.
#pragma once

#include "fit/learning_curve.h"
#include "methods/cells/cells.h"
#include "methods/subsample.h"

namespace mercer {

class Comparison {
 public:
  /// `rival_rows` are those that the real cells would have, which may be more than the context's.
  /// If they are 0, it only looks at the sub-sample.
  Comparison(const FitContext& context, Index rival_rows);

  [[nodiscard]] Evidence run();

  /// The sub-sample's model: as it stands, or grown with all that is left of the limits.
  [[nodiscard]] Fitted finish_sample(bool grows);
  /// After that, cells on the tree that it has begun.
  [[nodiscard]] Fitted finish_cells() { return cells_.value().fit(); }
  [[nodiscard]] Index cells_rows() const { return cells_sizes_.rows.size; }

 private:
  [[nodiscard]] bool start_cells();
  void take_cells_error(std::span<const HeldOut> held_out);
  /// The pool has had that part of the budget, and the real cells would be that many times the
  /// pilot's.
  void forecast(const LearningCurve& curve, double part, double cells_growth);
  /// The same where time is the limit, and would allow the sub-sample that many times its rows.
  void forecast_at_deadline(double sample_growth, Index tried);
  /// It tries a few small cells, and grows the pool for as long as that may still be of use, which
  /// for a blend is to its final size.
  void compare_by_budget(Pool& pool, CellFitter& cells);
  /// Under any other limit, it compares the sub-sample's present model with cells of about the same
  /// cost, on the same rows.
  void compare_by_effort(Subsampler& subsampler, CellFitter& cells);

  const FitContext& context_;
  Index rival_rows_;
  Sizes cells_sizes_;
  Limits sample_limits_;
  Footprint sample_footprint_;
  std::optional<Subsampler> subsampler_;
  std::optional<CellFitter> cells_;
  Evidence evidence_{.inconclusive = Why::few_held_out};
};

}  // namespace mercer

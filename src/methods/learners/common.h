/// What the learners that see their rows all at once have in common.
#pragma once

#include <functional>

#include "methods/context.h"
#include "training/examples.h"

namespace mercer {

/// That many random rows, weighted to stand for them all. So their problem has the same λ, and its
/// objective estimates P.
[[nodiscard]] Examples stand_ins(const FitContext& context, Index rows);

/// `grow_model`, for a learner that has no model below the size `least`.
[[nodiscard]] Fitted grow_learner(Meter& meter, Index least,
                                  const std::function<Ceiling()>& ceiling,
                                  const std::function<Fitted(Index)>& fit);

/// The model of what `solve` gives for each output in turn, on that output's view of `gram`. Of an
/// iterate it reads the coefficients, the intercept, the iterations and the stop reason.
[[nodiscard]] Fitted learn_outputs(const Examples& examples, const Gram& gram,
                                   const std::function<Iterate(Gram&, const Subproblem&)>& solve);

/// A loss as gradient steps see it. One with a kink is rounded off (DualTerm::response), over a
/// width that falls from half the targets' spread to nothing as the steps run out. The step size
/// falls with it, as that of a subgradient method must.
struct Smoothed {
  Smoothed(const LossFunction& loss, double spread, double share_of_steps_left);

  double softness = 0;
  double curvature = 0;  ///< The most that ℓ″ can be.
};

}  // namespace mercer

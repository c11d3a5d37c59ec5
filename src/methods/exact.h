/// The exact method: the solvers, run on all of the given rows.
#pragma once

#include "methods/context.h"
#include "solvers/bounds.h"
#include "training/examples.h"

namespace mercer {

class Calibrator;

struct ExactPlan {
  /// Compute one triangle of the matrix and keep it, after which the solve costs no evaluation.
  bool retain = false;
  /// The model will be used even if a limit stops the solve, so share the limit fairly between the
  /// outputs and keep back enough for the gap.
  bool is_last_resort = true;
  const Expansion* start = nullptr;  ///< Its coefficients on these rows are the first point.
  Calibrator* calibrator = nullptr;  ///< To cross-validate each output.
};

/// Whether that many rows can be retained, and a tight budget or an expensive kernel calls for it.
[[nodiscard]] bool should_retain(const FitContext& context, Index rows);

struct ExactFit {
  /// The report has the method, stop reason, rows and iterations, and the bounds if the sample is
  /// all the weighted rows. A limit gives the model reached so far, which may be empty.
  Fitted model;
  std::optional<Bounds> bounds{};  ///< On the sample's own problem.

  [[nodiscard]] double relative_gap() const {
    return bounds && bounds->objective != 0 ? bounds->gap() / std::abs(bounds->objective) : 1;
  }
};

[[nodiscard]] ExactFit fit_exact(const FitContext& context, const Sample& sample, ExactPlan plan);
/// The same on an operator that is at hand, and is already retained if the plan says so.
[[nodiscard]] ExactFit solve_examples(const FitContext& context, const Examples& examples,
                                      Gram& gram, ExactPlan plan);

}  // namespace mercer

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
  Indices only{};                    ///< If any, the outputs to solve. The others are left at 0.
  double looseness = 1;              ///< An SVM's tolerance is this many times the caller's.
  Index scale = 1;                   ///< As in SolverSettings.
};

/// For a solve on that many examples.
[[nodiscard]] SolverSettings solver_settings(const FitContext& context, Index rows,
                                             const ExactPlan& plan);

/// Whether that many rows can be retained, and a tight budget or an expensive kernel calls for it.
[[nodiscard]] bool should_retain(const FitContext& context, Index rows);

struct ExactFit {
  /// The report has the method, stop reason, rows and iterations, and the bounds if the sample is
  /// all the weighted rows. A limit gives the model reached so far, which may be empty.
  Fitted model;
  std::optional<Bounds> bounds{};  ///< On the sample's own problem.
  std::vector<Index> unsolved{};   ///< The outputs that a limit left far from their solutions.
};

/// Gives the report of a fit on a part of the rows that part's lower bound, which is in a solver's
/// units, if it holds for them all. No row may have had more than its own weight.
void state_partial_bound(const FitContext& context, double lower, Report& report);

[[nodiscard]] ExactFit fit_exact(const FitContext& context, const Sample& sample, ExactPlan plan);
/// The same, by the very steps of a fit that has no budget. The budget only interrupts it.
[[nodiscard]] ExactFit fit_ignoring_budget(const FitContext& context, const Sample& sample,
                                           ExactPlan plan);
/// Gives the unsolved outputs the coefficients that they have in a model of some of that sample's
/// rows.
void fall_back(const TrainingSet& set, const Sample& sample, const Expansion& model, ExactFit& fit);

/// As `fit_exact`, on an operator that is at hand, and is already retained if the plan says so.
[[nodiscard]] ExactFit solve_examples(const FitContext& context, const Examples& examples,
                                      Gram& gram, ExactPlan plan);

}  // namespace mercer

/// Runs the solver for each class pair or target of some examples.
#pragma once

#include <functional>

#include "gram/gram.h"
#include "solvers/subproblem.h"
#include "training/examples.h"

namespace mercer {

/// They may be called from several threads at once.
struct OutputHooks {
  /// The point to start from. If this is empty, 0. It gets the output's own operator, and may throw
  /// Interrupted.
  std::function<Iterate(const Output&, Index, Gram&)> start;
  /// Receives the result of each output that had a turn, once. It is empty if `start` threw.
  std::function<void(const Output&, Index, const Iterate&)> finish;
  /// If there is one, it gets the operator, with its cache, after each solve of a single output.
  std::function<void(const Output&, Index, Gram&, const SolverSettings&, const Iterate&)> follow{};
  std::function<bool(Index)> is_wanted{};  ///< If there is none, every output is.
};

/// `gram` is the examples' operator, and `settings` holds the memory for all the outputs together.
///
/// Outputs run in parallel, except where they must share a limit and still all end well
/// (`reserve_for_values`). Then they take turns, each with an equal share of what is left, and
/// those that did not finish go on with what the others did not need.
/// After the deadline or a cancellation, outputs that have not started are left out. So are those
/// that have a `lone_target`.
void solve_outputs(const Examples& examples, const Gram& gram, const SolverSettings& settings,
                   const OutputHooks& hooks);

}  // namespace mercer

/// What one exact solve costs, and how many rows the limits allow it.
#pragma once

#include "methods/method.h"

namespace mercer {

/// A budget of this many passes over the matrix is so unlikely to bind that the solvers may take
/// their fastest path, which recomputes entries.
inline constexpr double ample_passes = 64;

/// The most rows, leaving room for the certificate if one is asked for. Time is left aside.
///
/// Where memory is too short to spend a budget on one triangle, a solve takes an unknown number of
/// passes. It counts on `passes` of them, or without that only gambles if there is no other way.
[[nodiscard]] Ceiling reach_of_solve(const Footprint& footprint, const Limits& limits,
                                     const Options& options, std::optional<double> passes = {});
/// What it gambles on.
[[nodiscard]] inline double usual_passes(const Facts& facts) { return facts.is_ridge() ? 40 : 3; }

/// The evaluations to keep back for certifying a model of that many rows.
[[nodiscard]] double certificate_cost(const Facts& facts, const Options& options, Index rows);

[[nodiscard]] Cost cost_of_solve(const Footprint& footprint, Index rows, Index width);
[[nodiscard]] inline double worth_of_solve(double rows, double width) {
  return std::min(rows, width);
}

}  // namespace mercer

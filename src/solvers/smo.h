/// Sequential minimal optimisation on one working set, whose block of K is in memory, or is
/// computed as its kernel rows are needed.
///
/// Each step moves the pair that promises most, by second-order selection, and costs two SIMD
/// passes over the set.
/// Reference  Fan, Chen and Lin, Working set selection using second order information for training
///            support vector machines, JMLR 6, 2005.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "compute/meter.h"
#include "solvers/box.h"

namespace mercer {

/// A kernel row for each member, and then one of zeros. Kernel rows are aligned for SIMD, and
/// padded with at least one zero to `stride`.
template <Real T>
struct SquareBlock {
  std::span<const T* const> kernel_rows;
  Index stride;
  std::span<const double> diagonal{};  ///< Needed only with `fetch`.
  /// If there is one, kernel rows may be null until it has been called for them. It may throw.
  std::function<void(Indices)> fetch{};
  Index rows_at_once = 1;
};

struct SmoResult {
  std::vector<double> coefficients;  ///< Of the members.
  Index steps = 0;
  std::optional<StopReason> obstacle{};  ///< What kept it from fetching a kernel row.
};

struct SmoLimits {
  double goal;  ///< For the members' violation.
  Index steps;
  /// If it zigzags among fewer free variables, it hands over to Newton steps (face_newton.h).
  Index most_on_face = 0;
};

/// Runs to one of the limits, or to an interruption.
template <Real T>
[[nodiscard]] SmoResult run_smo(const Box& box, Indices members, const SquareBlock<T>& block,
                                const SmoLimits& limits, Meter& meter);

}  // namespace mercer

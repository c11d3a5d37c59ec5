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

/// Runs until the members' violation is at most `goal`, for `max_steps`, or to an interruption.
template <Real T>
[[nodiscard]] SmoResult run_smo(const Box& box, Indices members, const SquareBlock<T>& block,
                                double goal, Index max_steps, Meter& meter);

}  // namespace mercer

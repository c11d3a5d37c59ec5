/// Sizes that limits allow, and which limit to name when several bind.
#pragma once

#include <mercer/report.h>

#include <functional>
#include <optional>

#include "comm/comm.h"

namespace mercer {

/// Throws std::invalid_argument, naming the setting, if it is negative or NaN.
void check_not_negative(const char* name, std::optional<double> value);
[[nodiscard]] inline bool has_limit(const Limits& limits) {
  return limits.evaluations || limits.rank || limits.seconds || limits.memory_bytes;
}
/// Throws std::invalid_argument if the rank is below the rows, all of which the exact method uses.
void check_exact_rank(const Limits& limits, Index rows);

/// A size, and the limit that allows no more. It is `converged` if nothing more is wanted.
struct Ceiling {
  Index size = 0;
  StopReason limit = StopReason::converged;

  void cap(std::optional<Index> most, StopReason reason) {
    if (most && *most < size) *this = {*most, reason};
  }
};

/// The least of the ranks' own.
[[nodiscard]] Ceiling agreed(const Comm& comm, Ceiling own);

/// A share of a limit, rounded so that the shares never add up to more.
[[nodiscard]] std::optional<Index> share_of(std::optional<Index> limit, double share);

/// The largest n ≤ most for which `fits(n)`, or 0. What fits must be a range from 0.
[[nodiscard]] Index largest(Index most, const std::function<bool(Index)>& fits);

/// The limit to name for a model that is an approximation by design: the budget, then time, memory
/// and the rank, whichever is first given.
[[nodiscard]] StopReason any_limit(const Limits& limits);

/// Whether the reason is one for which the meter interrupts.
[[nodiscard]] bool is_interruption(StopReason reason);
/// Whether a solver ended short of its tolerance, though no limit made it.
[[nodiscard]] inline bool is_trouble(StopReason reason) {
  return reason == StopReason::iteration_limit || reason == StopReason::precision;
}
/// The one that says more: an interruption, then a solver's trouble, then any other limit.
[[nodiscard]] StopReason graver(StopReason first, StopReason second);

}  // namespace mercer

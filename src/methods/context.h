/// What every method is given, and the small pieces with which they all plan and report.
#pragma once

#include <mercer/model.h>

#include <functional>
#include <optional>

#include "gram/oracle.h"
#include "io/journal.h"
#include "methods/footprint.h"
#include "training/training_set.h"

namespace mercer {

struct FitContext {
  const TrainingSet& set;
  const Limits& limits;
  const Options& options;
  const Footprint& footprint;
  const Oracle& oracle;
  Meter& meter;
  const ModelParts* start = nullptr;  ///< An expansion on this set's rows, to go on from.
  Journal journal{};

  [[nodiscard]] FitContext with(Meter& other) const {
    return {set, limits, options, footprint, oracle, other, start, journal};
  }
  [[nodiscard]] Index all_rows() const { return std::ssize(set.weighted_rows()); }
  /// The fewest rows that are worth more than a constant.
  [[nodiscard]] Index least_rows() const { return std::min(all_rows(), 2 * set.class_count()); }
};

/// Throws std::invalid_argument, naming the setting, if it is negative or NaN.
void check_not_negative(const char* name, std::optional<double> value);
void check_limits(const Limits& limits);
[[nodiscard]] inline bool has_limit(const Limits& limits) {
  return limits.evaluations || limits.rank || limits.seconds || limits.memory_bytes;
}
/// Throws std::invalid_argument if the rank is below the rows, all of which the exact method uses.
void check_exact_rank(const Limits& limits, Index rows);

/// A size, and the limit that allows no more. It is `converged` if nothing more is wanted.
struct Ceiling {
  Index size;
  StopReason limit = StopReason::converged;

  void cap(std::optional<Index> most, StopReason reason) {
    if (most && *most < size) *this = {*most, reason};
  }
};

/// The least of the ranks' own.
[[nodiscard]] Ceiling agreed(const Comm& comm, Ceiling own);

/// The largest n ≤ most for which `fits(n)`, or 0. What fits must be a range from 0.
[[nodiscard]] Index largest(Index most, const std::function<bool(Index)>& fits);

/// Whether the reason is one for which the meter interrupts.
[[nodiscard]] bool is_interruption(StopReason reason);
/// The one that says more: an interruption, then a solver's trouble, then any other limit.
[[nodiscard]] StopReason graver(StopReason first, StopReason second);

/// Fits at the largest size that `ceiling` allows. A deadline cannot be planned for, so under one
/// this starts at `first` and goes on to larger sizes, each chosen from the pace of the last,
/// taking time to grow as that `power` of the size. It returns the last that finished, or else the
/// first. A fit whose stop reason is `rank` gets the limit that set its size. `fit` may throw
/// Interrupted.
[[nodiscard]] std::optional<ModelParts> climb(Meter& meter, Index first, double power,
                                              const std::function<Ceiling()>& ceiling,
                                              const std::function<ModelParts(Index)>& fit,
                                              const Comm& comm = {});

}  // namespace mercer

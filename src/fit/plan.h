/// The planner. It decides all that a fit will do, from facts alone: it reads no row and no clock.
#pragma once

#include <string>

#include "evaluate/validation.h"
#include "fit/ways.h"

namespace mercer {

/// A step that comes before the method, and whose result is a new fact for the next plan.
enum class Pilot {
  none,
  pace,        ///< Times the caller's kernel: Facts::seconds_per_entry.
  rehearsal,   ///< Tries the exact solver on samples, and on all the rows if it can:
               ///< Facts::rehearsed.
  comparison,  ///< Tries a sub-sample and cells on held-out rows: Facts::evidence.
};

/// Where probabilities get their held-out values.
enum class Calibrating {
  none,
  folds,        ///< The exact solver cross-validates from its own solution.
  spared_rows,  ///< The model is an approximation anyway, and does without some rows.
  trial,        ///< It may be exact or owes a gap, so a trial model does without them.
};

/// Rows that an approximate model does without, to be scored on them.
struct Spared {
  Index rows = 0;
  double share = 0;  ///< Of the budget and the time, that is kept back for that.
};

struct Plan {
  Method method = Method::exact;  ///< Never `automatic`. With a pilot, the best guess so far.
  Choice choice{};
  Way way{};
  Limits limits{};                        ///< To run under.
  Limits for_method{};                    ///< What the method may have of those.
  std::optional<Index> time_as_budget{};  ///< If their budget stands for the caller's time limit.
  Pilot pilot = Pilot::none;
  Index rival_rows = 0;  ///< That cells would use, if the comparison favours them.
  /// If any, a sub-sample of so many rows follows the cells, on the rest of the budget
  /// (fit/blend.h).
  Index blended_rows = 0;
  Calibrating calibration = Calibrating::none;
  Spared spared{};
};

/// The request must have passed `check_request`. Throws std::invalid_argument and MemoryLimitError
/// for one that cannot be served with these facts.
[[nodiscard]] Plan plan(const Facts& facts, const Limits& given, const Options& options);

[[nodiscard]] inline Index rows_to_validate(const Facts& facts) {
  return std::clamp<Index>(facts.rows / 40, 2 * fewest_to_validate, 1000);
}
[[nodiscard]] inline Index rows_to_calibrate(const Facts& facts) {
  return std::min(std::max<Index>(2000, 200 * facts.classes), facts.rows);
}

[[nodiscard]] std::string to_string(const Plan& plan);

/// Where a certificate's lower bound is worked out.
enum class Certifying {
  resident,
  on_leader,  ///< The ranks evaluate their shards, and the leader runs the solvers.
  in_passes,  ///< No solver runs, so the bound cannot be tightened.
};

/// Whether a certificate should keep its entries in a memo, so as to pay for none twice.
[[nodiscard]] bool should_remember(const Facts& facts, const Limits& limits);

/// Throws as `plan` does.
[[nodiscard]] Certifying plan_certificate(const Facts& facts, const Limits& limits, bool tightens);

}  // namespace mercer

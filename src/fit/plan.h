/// The planner. It decides all that a fit will do, from facts alone: it reads no row and no clock.
#pragma once

#include <string>

#include "fit/ways.h"

namespace mercer {

/// A step that comes before the method, and whose result is a new fact for the next plan.
enum class Pilot {
  none,
  pace,        ///< Times the caller's kernel: Facts::seconds_per_entry.
  comparison,  ///< Tries a sub-sample and cells on held-out rows: Facts::evidence.
};

/// Where probabilities get their held-out values.
enum class Calibrating {
  none,
  folds,        ///< The exact solver cross-validates from its own solution.
  spared_rows,  ///< The model is an approximation anyway, and does without some rows.
  trial,        ///< It may be exact or owes a gap, so a trial model does without them.
};

struct Plan {
  Method method = Method::exact;  ///< Never `automatic`. With a pilot, the best guess so far.
  Choice choice{};
  Way way{};
  Limits limits{};                        ///< To run under.
  std::optional<Index> time_as_budget{};  ///< If their budget stands for the caller's time limit.
  Pilot pilot = Pilot::none;
  Index rival_rows = 0;  ///< That cells would use, if the comparison favours them.
  Calibrating calibration = Calibrating::none;
};

/// The request must have passed `check_request`. Throws std::invalid_argument and MemoryLimitError
/// for one that cannot be served with these facts.
[[nodiscard]] Plan plan(const Facts& facts, const Limits& given, const Options& options);

[[nodiscard]] std::string to_string(const Plan& plan);

/// Where a certificate's lower bound is worked out.
enum class Certifying {
  resident,
  on_leader,  ///< The ranks evaluate their shards, and the leader runs the solvers.
  in_passes,  ///< No solver runs, so the bound cannot be tightened.
};

/// Throws as `plan` does.
[[nodiscard]] Certifying plan_certificate(const Facts& facts, const Limits& limits, bool tightens);

}  // namespace mercer

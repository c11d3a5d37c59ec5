/// All that a plan may know of a fit, apart from its limits and options. It holds no data, so plans
/// can be made and tested without any.
#pragma once

#include <mercer/options.h>
#include <mercer/problem.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "evaluate/held_out.h"
#include "kernels/geometry.h"
#include "report/outcome.h"
#include "training/rows.h"

namespace mercer {

/// What a pilot found by comparing a sub-sample with cells on held-out rows (fit/comparison.h).
struct Evidence {
  std::optional<Why> inconclusive{};  ///< Why it compared nothing, if it did not.
  ErrorEstimate sample{};             ///< As they were measured.
  ErrorEstimate cells{};
  // What they should come to: with what is left of the limits, and the sub-sample also as it
  // stands.
  double cells_forecast = 0;
  double sample_grown = 0;
  double sample_so_far = 0;
  double doubt = 1;        ///< The factor by which two of those must differ for that to be clear.
  bool can_blend = false;  ///< The sub-sample as it stands has had a good part of the budget.
  bool is_low_rank = false;
  /// A part of the rows does much worse with the problem's C than with its λ.
  bool underfits = false;

  [[nodiscard]] bool favours_cells() const { return cells_forecast * doubt < sample_grown; }
};

/// What a pilot found of an exact fit that is out of reach (fit/rehearsal.h). Under a deadline, or
/// if the budget is far too small, that is nothing more.
struct Rehearsed {
  double entries = infinity;  ///< That it would take.
  double doubt = 1;           ///< The factor by which that may be too high.
  double least_budget = 0;    ///< That would have paid for any forecast.

  [[nodiscard]] double likeliest() const { return entries / std::sqrt(doubt); }
};

/// The solvers take less than this for each entry that they are given.
inline constexpr double slow_entry_seconds = 2e-6;

struct Facts {
  Problem problem{};
  Index rows = 0;           ///< That are there to be fitted: with weight, on all the ranks.
  Index whole_rows = rows;  ///< Of the caller's problem, where these are only a part of it.
  Index shard_rows = rows;  ///< The most that one rank holds, with weight or without.
  Index classes = 1;        ///< 1 for regression.
  Index rarest_class = rows / classes;  ///< Its rows.
  Index targets = 1;

  Index columns = 1;
  Index stored_per_row = columns;
  Index row_bytes = 8 * stored_per_row;
  // How the kernel's operator holds these rows (kernels/geometry.h).
  Index point_bytes = 16;
  Index depth = columns;
  bool has_tail = false;
  Copying copying = Copying::allowed;  ///< Avoided where the copy would crowd the memory limit.
  double cycles_per_entry = 2;
  bool has_memo = false;

  Index ranks = 1;
  bool has_communicator = ranks > 1;
  Index threads = 1;
  Index default_memory = Index{4} << 30;
  std::optional<Method> start{};  ///< Of a model to resume from.

  // Pilots add these.
  std::optional<double> seconds_per_entry{};
  std::optional<Rehearsed> rehearsed{};
  std::optional<Evidence> evidence{};

  [[nodiscard]] bool classifies() const { return classes > 1; }
  [[nodiscard]] Index outputs() const {
    return classifies() ? classes * (classes - 1) / 2 : targets;
  }
  [[nodiscard]] Index outputs_per_row() const { return classifies() ? classes - 1 : targets; }
  [[nodiscard]] bool is_ridge() const { return std::holds_alternative<Squared>(problem.loss); }
  [[nodiscard]] bool is_closed_form() const { return mercer::is_closed_form(problem); }
  /// Whether entries are remembered, or come from a matrix, so that the oracle needs memory.
  [[nodiscard]] bool keeps_entries() const;
  /// Whether class pairs are so small that starting their solvers is most of a fit's work.
  [[nodiscard]] bool has_tiny_pairs() const { return classes > 8 && rows < 32 * classes; }
  /// That many rows, or fewer if they are so wide that reading them would take over some
  /// milliseconds.
  [[nodiscard]] Index quickly_read(Index most) const {
    return std::clamp<Index>((Index{1} << 20) / std::max<Index>(stored_per_row, 1), 16, most);
  }
  /// The fewest rows that are worth more than a constant.
  [[nodiscard]] Index least_rows() const { return std::min(rows, 2 * classes); }
  /// Of one process that has that many of these rows.
  [[nodiscard]] Facts of_part(Index count) const;
};

/// Every rank calls it, and gets the same.
[[nodiscard]] Facts facts_of(const Rows& rows, std::optional<Index> memory_limit = {},
                             bool has_memo = false);

}  // namespace mercer

/// A held-out error in the user's terms, with its confidence interval.
#pragma once

#include <mercer/problem.h>
#include <mercer/report.h>

#include <span>
#include <utility>

namespace mercer {

/// With fewer rows, an interval would say little and could not be trusted.
inline constexpr Index fewest_to_validate = 50;

struct Scored {
  double error;   ///< 0 or 1 for a class, and otherwise by `judged_loss`.
  double weight;  ///< In proportion to what the row stands for.
};

/// Wilson's 95% interval for a share that was seen among that many rows.
[[nodiscard]] std::pair<double, double> interval_of_share(double share, double rows);

/// With a group for each row, only the groups count as independent, and it takes four of them.
[[nodiscard]] std::optional<Validation> validation_of(const Problem& problem,
                                                      std::span<const Scored> rows,
                                                      std::span<const Index> groups = {});

}  // namespace mercer

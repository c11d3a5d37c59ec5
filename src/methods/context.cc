#include "methods/context.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>

namespace mercer {

void check_not_negative(const char* name, std::optional<double> value) {
  if (!value || *value >= 0) return;
  throw std::invalid_argument(fmt::format("{} must be at least 0, not {}", name, *value));
}

void check_limits(const Limits& limits) {
  check_not_negative("the budget", limits.evaluations);
  check_not_negative("the rank", limits.rank);
  check_not_negative("the time limit", limits.seconds);
  check_not_negative("the memory limit", limits.memory_bytes);
}

void check_exact_rank(const Limits& limits, Index rows) {
  const Index rank = limits.rank.value_or(rows);
  if (rank >= rows) return;
  throw std::invalid_argument(fmt::format(
      "the exact method uses all {} rows, so it cannot keep to a rank of {}; the others can", rows,
      rank));
}

Ceiling agreed(const Comm& comm, Ceiling own) {
  const std::vector<double> sizes = comm.each(static_cast<double>(own.size));
  const auto least = std::ranges::min_element(sizes);
  const int reason = least - sizes.begin() == comm.rank() ? static_cast<int>(own.limit) : 0;
  return {static_cast<Index>(*least), static_cast<StopReason>(comm.sum(reason))};
}

Index largest(Index most, const std::function<bool(Index)>& fits) {
  Index low = 0;
  while (low < most) {
    const Index middle = low + (most - low + 1) / 2;
    if (fits(middle)) {
      low = middle;
    } else {
      most = middle - 1;
    }
  }
  return low;
}

bool is_interruption(StopReason reason) {
  return reason == StopReason::budget || reason == StopReason::time_limit ||
         reason == StopReason::cancelled;
}

StopReason graver(StopReason first, StopReason second) {
  using enum StopReason;
  constexpr std::array order{cancelled, time_limit,   budget, iteration_limit,
                             precision, memory_limit, rank,   converged};
  return std::ranges::find(order, first) < std::ranges::find(order, second) ? first : second;
}

std::optional<ModelParts> climb(Meter& meter, Index first, double power,
                                const std::function<Ceiling()>& ceiling,
                                const std::function<ModelParts(Index)>& fit, const Comm& comm) {
  std::optional<ModelParts> best;
  Ceiling next = agreed(comm, ceiling());
  if (meter.seconds_left() && next.size > 2 * first) next = {first, StopReason::time_limit};
  for (Index have = 0; next.size > have + have / 8;) {
    const double started = meter.seconds();
    std::optional<ModelParts> parts;
    StopReason stop{};
    try {
      comm.together([&] { stop = parts.emplace(fit(next.size)).report.stop_reason; });
    } catch (const Interrupted& interruption) {
      stop = interruption.reason;
    }
    if (!parts || is_interruption(stop)) {
      if (!best) return parts;
      best->report.stop_reason = stop;
      break;
    }
    const bool wants_more = stop == StopReason::rank;
    if (wants_more) parts->report.stop_reason = next.limit;
    best = std::move(parts);
    if (!wants_more || next.limit != StopReason::time_limit) break;

    have = next.size;
    const double times = meter.seconds_left().value_or(0) / (meter.seconds() - started);
    const double growth = std::pow(0.75 * times, 1 / power);
    // The pace changes with size, so a long leap is made in two.
    const double safe = growth < 5 ? growth : std::min(growth / 2.5, std::max(4.0, growth / 16));
    next = ceiling();
    next.cap(static_cast<Index>(std::min(safe, 1e6) * static_cast<double>(have)),
             StopReason::time_limit);
    next = agreed(comm, next);
  }
  return best;
}

}  // namespace mercer

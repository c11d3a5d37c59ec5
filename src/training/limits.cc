#include "training/limits.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <stdexcept>

namespace mercer {

void check_not_negative(const char* name, std::optional<double> value) {
  if (!value || *value >= 0) return;
  throw std::invalid_argument(fmt::format("{} must be at least 0, not {}", name, *value));
}

void check_exact_rank(const Limits& limits, Index rows) {
  const Index rank = limits.rank.value_or(rows);
  if (rank >= rows) return;
  throw std::invalid_argument(
      fmt::format("the exact method uses all {} rows, so it cannot keep to a rank of {}; use "
                  "another method, such as auto",
                  rows, rank));
}

Ceiling agreed(const Comm& comm, Ceiling own) {
  const std::vector<double> sizes = comm.each(static_cast<double>(own.size));
  const auto least = std::ranges::min_element(sizes);
  const int reason = least - sizes.begin() == comm.rank() ? static_cast<int>(own.limit) : 0;
  return {static_cast<Index>(*least), static_cast<StopReason>(comm.sum(reason))};
}

std::optional<Index> share_of(std::optional<Index> limit, double share) {
  if (!limit || share >= 1) return limit;
  return static_cast<Index>(share * (1 - 1e-12) * static_cast<double>(*limit));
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

StopReason any_limit(const Limits& limits) {
  if (limits.evaluations) return StopReason::budget;
  if (limits.seconds) return StopReason::time_limit;
  return limits.memory_bytes ? StopReason::memory_limit : StopReason::rank;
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

}  // namespace mercer

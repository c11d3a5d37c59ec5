/// Checking a Setting, and the errors that the lab's parts share.
#pragma once

#include <fmt/core.h>
#include <mercer/lab.h>

#include <stdexcept>
#include <utility>

namespace mercer::lab {

template <class... Arguments>
[[noreturn]] void refuse(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw std::invalid_argument(fmt::format(format, std::forward<Arguments>(arguments)...));
}

/// An answer that has no error. The harness records it, and goes on.
struct Faulty : std::invalid_argument {
  Faulty(Fault kind, const std::string& message) : std::invalid_argument(message), fault(kind) {}
  Fault fault;
};

/// Up to this, 3d² is an Index.
inline constexpr Index most_d = Index{1} << 30;

void check_d(Index d);
void check_setting(const Setting& setting);
/// Throws std::invalid_argument unless each is from 0 to m − 1.
void check_row_numbers(std::span<const Index> rows, Index m);
/// Throws MemoryLimitError unless the machine can hold that many numbers.
void check_room(std::string_view what, double numbers);

/// The largest budget below 0.06d².
[[nodiscard]] constexpr Index most_budget(Index d) { return (3 * d * d - 1) / 50; }

/// What keeps Theorems 1 and 2 and Lemma 3 from the setting's matrices and budget, if anything.
[[nodiscard]] std::optional<std::string> unmet_condition(const Setting& setting);

inline constexpr std::string_view rank_theorem = "Theorem 3";

}  // namespace mercer::lab

/// A variant's alternatives as values, so that a table follows from the variant alone.
#pragma once

#include <array>
#include <variant>

namespace mercer {

/// Each has its default parameters.
template <class... Kinds>
[[nodiscard]] auto one_of_each(const std::variant<Kinds...>& /*any*/) {
  return std::array{std::variant<Kinds...>(Kinds{})...};
}

}  // namespace mercer

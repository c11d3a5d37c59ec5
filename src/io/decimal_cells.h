/// Cells such as "12.50" as numbers that can be spelled again, in case they turn out to be codes.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "io/table.h"

namespace mercer::io {

/// For a number that is spelled in the shortest way that parses back to it.
inline constexpr std::uint8_t shortest_places = 255;

struct DecimalCells {
  std::vector<double> values{};        ///< NaN for a missing value.
  std::vector<std::uint8_t> places{};  ///< The digits after each one's point.
};

/// Nothing, unless some cell has a point, and each is missing or a number whose spelling comes
/// back. Only a fraction of more than 15 characters, which is a measurement, may come back shorter.
[[nodiscard]] std::optional<DecimalCells> to_decimal_cells(const TextCells& cells);

/// With no `places`, each is spelled in the shortest way.
[[nodiscard]] TextCells spell_decimals(std::span<const double> values,
                                       std::span<const std::uint8_t> places);

}  // namespace mercer::io

/// The two readings of a table's column: as numbers, and as a few values that recur.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/table.h"

namespace mercer::io {

struct Numbers {
  std::vector<double> values{};  ///< NaN for a gap, and for text. True is 1 and false is 0.
  Index numbers = 0;             ///< The cells that are numbers,
  Index truths = 0;              ///< those of them that are "true" or "false",
  Index gaps = 0;                ///< the cells with no value,
  Index texts = 0;               ///< and the rest.
  std::optional<Index> first_infinite_row{};
  Index first_text_row = 0;
  std::string first_text{};
  bool starts_with_text = false;
};

[[nodiscard]] Numbers parse_numbers(const Table& table, const TableColumn& column);
/// Throws for an infinite number, unless most cells are text.
void refuse_infinity(const Table& table, const TableColumn& column, const Numbers& numbers);
/// Both of those.
[[nodiscard]] Numbers read_numbers(const Table& table, const TableColumn& column);

/// Throws for the first text in `numbers`, ending the message with `remedy` if there is one.
void refuse_text(const Table& table, const TableColumn& column, const Numbers& numbers,
                 std::string_view remedy = {});

/// Throws unless every cell is a number.
[[nodiscard]] std::vector<double> read_weights(const Table& table, const TableColumn& column);

[[nodiscard]] bool are_finite(const std::vector<double>& values);
/// Whether all lie below 2⁵³. Beyond it, different whole numbers may have been rounded to one.
[[nodiscard]] bool are_exact(const std::vector<double>& values);

struct Level {
  std::string text;  ///< Clean, and empty for a gap.
  Index count = 0;
  Index first_row = 0;
};

struct Levels {
  std::vector<Level> levels;  ///< In order of appearance.
  std::vector<Index> codes;   ///< For each row, its place in `levels`.
};

[[nodiscard]] Levels read_levels(const TableColumn& column);
/// Numbers that are equal make one level, however they were spelled.
[[nodiscard]] Levels to_levels(const std::vector<double>& values);

/// Warns of the first two levels that look like one value typed in two ways.
void warn_of_near_duplicates(const Table& table, const TableColumn& column,
                             const std::vector<Level>& levels, std::vector<std::string>& warnings);

}  // namespace mercer::io

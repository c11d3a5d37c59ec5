/// Texts and series as the rows of a matrix, for the Spectrum, GappedKmer and GlobalAlignment
/// kernels.
#pragma once

#include <mercer/kernels.h>

#include <span>
#include <string>
#include <vector>

namespace mercer {

/// The columns of such a matrix, which is sparse. So it is also the most letters in a text.
inline constexpr Index sequence_columns = 1 << 16;

enum class RowForm { features, text, series };
[[nodiscard]] RowForm row_form(const Kernel& kernel);

/// Column p has the code point of the letter at place p. Throws std::invalid_argument for a text
/// that is too long, or not UTF-8.
[[nodiscard]] Matrix text_rows(std::span<const std::string> texts);

/// Each series has one step after another, and each step `dimensions` numbers. Its row has the
/// count of steps, the dimensions, and those. A row of any other width is itself a series of one
/// dimension. Throws std::invalid_argument for one that is empty or too long.
[[nodiscard]] Matrix series_rows(std::span<const std::vector<double>> series, Index dimensions = 1);

}  // namespace mercer

/// Numbers and missing values as files spell them. None of it depends on the locale.
#pragma once

#include <mercer/matrix.h>
#include <mercer/text.h>

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace mercer::io {

/// The whole of `text` as a decimal integer that fits an Index.
[[nodiscard]] std::optional<Index> parse_integer(std::string_view text);

/// A table's cell as a number, never NaN. Beyond parse_number it takes what spreadsheets write:
/// "1,234.5", "1 234.5", "(12)", "12-", "−12", "$12" and "12%" (which is 0.12).
[[nodiscard]] std::optional<double> parse_cell(std::string_view text, char decimal_mark);

/// Whether `text` is a number with either decimal mark.
[[nodiscard]] bool is_number(std::string_view text);

/// The word that follows the number in "12.5 km/h", or nothing if `text` is not of that form.
[[nodiscard]] std::string_view unit_of(std::string_view text);

/// `text` without `unit` at its end, in any letter case.
[[nodiscard]] std::string_view without_unit(std::string_view text, std::string_view unit);

/// 1 for "true" and 0 for "false", in any letter case.
[[nodiscard]] std::optional<double> parse_truth(std::string_view text);

/// Whether all lie below 2⁵³. Beyond it, different whole numbers may have been rounded to one.
[[nodiscard]] bool are_exact(std::span<const double> values);

/// Whether `text` means "no value" in any column: "", "?", "NA", "NaN", "NULL" and the like.
[[nodiscard]] bool is_missing(std::string_view text);

/// Whether it does among numbers. That adds "-" and "None", which among texts may be real values,
/// and spreadsheets' errors.
[[nodiscard]] bool is_missing_number(std::string_view text);

}  // namespace mercer::io

/// Numbers and users' text, as Mercer's files and messages spell them. None of it depends on the
/// locale.
#pragma once

#include <mercer/matrix.h>

#include <optional>
#include <string>
#include <string_view>

namespace mercer::io {

/// The whole of `text` as a correctly rounded number: "-1", "+.5", "1e-3", and "inf" or "nan" too.
[[nodiscard]] std::optional<double> parse_number(std::string_view text, char decimal_mark = '.');

/// The shortest text that parses back to `value`.
[[nodiscard]] std::string format_number(double value);

/// One line of valid UTF-8, in which whatever could steer a terminal is an escape such as \x1b.
[[nodiscard]] std::string printable(std::string_view text);

/// Printable, cut to a readable length, and in quotes: a value as a message shows it.
[[nodiscard]] std::string quote(std::string_view text);

/// "1,234,567".
[[nodiscard]] std::string with_commas(Index count);
/// "1 row", "2,000 rows". By default the plural adds an s.
[[nodiscard]] std::string count_of(Index count, std::string_view noun,
                                   std::string_view plural = {});

}  // namespace mercer::io

/// Splits lines into cells, with the quoting of RFC 4180: a cell in double quotes may hold
/// separators, line ends and doubled quotes. A quote anywhere else is an ordinary character.
#pragma once

#include <mercer/matrix.h>

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/line_reader.h"

namespace mercer::io {

/// In an ARFF file single quotes do as well, a backslash escapes, and % starts a comment line.
enum class Quoting { csv, arff };

class RecordReader {
 public:
  /// A `separator` of ' ' stands for any run of spaces and tabs.
  RecordReader(LineReader& lines, char separator, Quoting quoting = Quoting::csv)
      : lines_(lines), separator_(separator), quoting_(quoting) {}

  /// Moves to the next record; false at the end. A blank line is one empty cell. Throws FileError.
  [[nodiscard]] bool next();

  /// Trimmed and unquoted. They are valid until the next call of `next`.
  [[nodiscard]] std::span<const std::string_view> cells() const { return cells_; }
  [[nodiscard]] Index line() const { return line_; }  ///< The one on which the record starts.

 private:
  void split_plain(std::string_view text);
  void split_quoted(std::string_view text);
  void take_quoted(std::string_view& text);
  void take_escaped(std::string_view& text);
  void add_cell(std::string_view text);
  [[noreturn]] void refuse_width() const;
  [[nodiscard]] std::size_t find_separator(std::string_view text) const;

  LineReader& lines_;
  char separator_;
  Quoting quoting_;
  Index line_ = 0;
  std::vector<std::string_view> cells_;
  std::string unquoted_;           // The cells of a record with quotes, end to end,
  std::vector<std::size_t> ends_;  // and where each of them ends.
};

}  // namespace mercer::io

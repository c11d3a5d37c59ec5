/// The numbered lines of a stream of text, holding little more than one line at a time.
#pragma once

#include <mercer/matrix.h>

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace mercer::io {

/// What is wrong with a line that holds one.
inline constexpr std::string_view misplaced_byte_order_mark =
    "there is a byte-order mark inside the line, as where a file was joined to one that lacked its "
    "last line end; break the line there";

class LineReader {
 public:
  /// Appends more text, with LF line ends, to its argument; false at the end of the stream.
  using Refill = std::function<bool(std::string&)>;

  LineReader(Refill refill, std::string source)
      : refill_(std::move(refill)), source_(std::move(source)) {}
  /// Over text in memory.
  explicit LineReader(std::string_view text) : buffer_(text) {}

  /// The next line without its end. It is valid until the reader is next used.
  [[nodiscard]] std::optional<std::string_view> next();
  void skip_blank_lines();
  /// The next few hundred lines (fewer if they are long), which stay unread.
  [[nodiscard]] std::string_view preview();

  /// As many whole lines as fit in `bytes`, which stay unread until `pass` is told of them.
  [[nodiscard]] std::string_view upcoming(std::size_t bytes);
  void pass(std::size_t bytes, Index lines) {
    position_ += bytes;
    line_ += lines;
  }

  [[nodiscard]] Index line() const { return line_; }  ///< The last one read, counted from 1.
  [[nodiscard]] const std::string& source() const { return source_; }

  /// Throws a FileError that starts with the source and `line`.
  [[noreturn]] void fail(Index line, std::string_view message) const;

 private:
  void read_more();
  [[nodiscard]] std::size_t find_end(std::size_t start, Index line);

  Refill refill_;
  std::string source_;
  std::string buffer_;
  std::size_t position_ = 0;  // Of the first unread byte.
  Index line_ = 0;
};

}  // namespace mercer::io

/// Turns a text file's bytes into one form: UTF-8, with no byte-order mark and with LF line ends.
#pragma once

#include <mercer/matrix.h>

#include <memory>
#include <string>
#include <string_view>

namespace mercer::io {

class TextDecoder {
 public:
  /// With no `encoding`, the text is UTF-8 unless its byte-order mark says otherwise.
  explicit TextDecoder(std::string source, std::string encoding = {})
      : source_(std::move(source)), encoding_(std::move(encoding)) {}

  /// Appends the next piece of the file to `text`. Pieces may end anywhere, and an empty one ends
  /// the file. Throws FileError for bytes that are not of the encoding.
  void decode(std::string_view bytes, std::string& text);

 private:
  void start(std::string_view bytes);
  [[nodiscard]] bool convert(std::string_view bytes, std::string& text);
  void unify_line_ends(std::string& text, std::size_t from);

  std::string source_;
  std::string encoding_;
  std::shared_ptr<void> converter_;
  std::string unconverted_;  // The start of a character that the last piece cut.
  Index line_ = 1;
  bool after_carriage_return_ = false;
};

}  // namespace mercer::io

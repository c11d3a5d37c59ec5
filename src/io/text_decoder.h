/// Turns a text file's bytes into one form: 8-bit characters, no byte-order mark, and LF line ends.
///
/// UTF-16 becomes UTF-8. Other bytes are kept, since UTF-8 and Windows-1252 agree on separators,
/// quotes and digits; clean_text tells those two apart, value by value.
#pragma once

#include <string>
#include <string_view>

namespace mercer::io {

class TextDecoder {
 public:
  explicit TextDecoder(std::string source) : source_(std::move(source)) {}

  /// Appends the next piece of the file to `text`. The first piece settles the encoding, and throws
  /// FileError if it is not text at all. Pieces may end anywhere.
  void decode(std::string_view bytes, std::string& text);

 private:
  enum class Encoding { unknown, bytes, utf16_little, utf16_big };

  void recognise(std::string_view& bytes);
  void decode_utf16(std::string_view bytes, std::string& text);
  void unify_line_ends(std::string& text, std::size_t from);

  std::string source_;
  Encoding encoding_ = Encoding::unknown;
  std::string unfinished_;  // The start of a UTF-16 character that the last piece cut.
  bool after_carriage_return_ = false;
};

}  // namespace mercer::io

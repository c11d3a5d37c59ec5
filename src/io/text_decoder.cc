#include "io/text_decoder.h"

#include <fmt/core.h>
#include <iconv.h>
#include <mercer/errors.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <optional>
#include <stdexcept>

#include "io/text.h"

namespace mercer::io {
namespace {

using namespace std::string_view_literals;

/// What a file is, if it is one of those that get mistaken for data in text.
std::optional<std::string_view> foreign_format(std::string_view bytes) {
  struct Signature {
    std::size_t offset;
    std::string_view magic, what;
  };
  static constexpr std::array<Signature, 7> signatures = {{
      {0, "\x89MERCER\n"sv, "a Mercer model"},
      {0, "PK\x03\x04"sv, "a zip archive, an .npz file or a spreadsheet"},
      {0, "\xD0\xCF\x11\xE0"sv, "a spreadsheet"},
      {0, "\x1F\x8B\x08"sv, "compressed twice"},
      {0, "FEA1\0"sv, "a Feather file of the old version 1"},
      {257, "ustar\0"sv, "a tar archive"},
      {257, "ustar  \0"sv, "a tar archive"},
  }};
  for (const auto& [offset, magic, what] : signatures) {
    if (bytes.size() > offset && bytes.substr(offset).starts_with(magic)) return what;
  }
  return {};
}

const char* marked_encoding(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE\0\0"sv) || bytes.starts_with("\0\0\xFE\xFF"sv)) return "UTF-32";
  return bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF") ? "UTF-16" : "UTF-8";
}

}  // namespace

void TextDecoder::decode(std::string_view bytes, std::string& text) {
  const bool is_first = !converter_;
  if (is_first) start(bytes);
  const std::size_t from = text.size();
  const bool is_valid = convert(bytes, text);
  if (is_first && text.compare(from, byte_order_mark.size(), byte_order_mark) == 0)
    text.erase(from, byte_order_mark.size());
  unify_line_ends(text, from);
  const std::string_view added = std::string_view(text).substr(from);
  if (is_first && added.substr(0, added.find('\n')).find('\0') != added.npos) {
    throw FileError(
        fmt::format("{}: this is a binary file, or text that needs its encoding named, as in "
                    "--encoding utf-16le",
                    source_));
  }
  line_ += std::ranges::count(added, '\n');
  if (is_valid) return;
  throw FileError(fmt::format(
      "{}, line {}: {} is not {}; unless this is a binary file, save it as UTF-8 or name its "
      "encoding, as in --encoding windows-1252",
      source_, line_, quote(unconverted_.substr(0, 1)), printable(encoding_)));
}

void TextDecoder::start(std::string_view bytes) {
  if (const auto what = foreign_format(bytes)) {
    throw FileError(fmt::format(
        "{}: this is {}, and data must be a CSV, TSV, Parquet, Arrow, ARFF, LIBSVM or .npy file",
        source_, *what));
  }
  if (encoding_.empty()) encoding_ = marked_encoding(bytes);
  iconv_t converter = iconv_open("UTF-8", encoding_.c_str());
  if (converter == reinterpret_cast<iconv_t>(-1)) {
    throw std::invalid_argument(
        fmt::format("there is no encoding {}; iconv --list has them all, such as windows-1252, "
                    "latin1 and utf-16le",
                    quote(encoding_)));
  }
  converter_.reset(converter, iconv_close);
}

bool TextDecoder::convert(std::string_view bytes, std::string& text) {
  if (encoding_ == "UTF-8" && unconverted_.empty() && is_ascii(bytes)) {
    text += bytes;  // Most data is so, and this spares it a slow pass through iconv.
    return true;
  }
  unconverted_ += bytes;
  constexpr std::size_t most_growth = 12;  // A byte of TSCII can be four characters.
  std::size_t unread = unconverted_.size(), room = most_growth * unread;
  const auto converted = std::make_unique_for_overwrite<char[]>(room + 1);
  char *in = unconverted_.data(), *out = converted.get();
  const bool stopped = iconv(converter_.get(), &in, &unread, &out, &room) == std::size_t(-1);
  const bool awaits_more = stopped && errno == EINVAL && !bytes.empty();
  text.append(converted.get(), out);
  unconverted_.erase(0, unconverted_.size() - unread);
  return !stopped || awaits_more;
}

void TextDecoder::unify_line_ends(std::string& text, std::size_t from) {
  if (!after_carriage_return_ && text.find('\r', from) == text.npos) return;
  std::size_t kept = from;
  for (const char c : std::string_view(text).substr(from)) {
    if (c != '\n' || !after_carriage_return_) text[kept++] = c == '\r' ? '\n' : c;
    after_carriage_return_ = c == '\r';
  }
  text.resize(kept);
}

}  // namespace mercer::io

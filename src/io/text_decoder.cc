#include "io/text_decoder.h"

#include <fmt/core.h>
#include <mercer/errors.h>

#include <algorithm>
#include <array>
#include <optional>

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
  static constexpr std::array<Signature, 9> signatures = {{
      {0, "\x89MERCER\n"sv, "a Mercer model"},
      {0, "PK\x03\x04"sv, "a zip archive, an .npz file or a spreadsheet"},
      {0, "\xD0\xCF\x11\xE0"sv, "a spreadsheet"},
      {0, "\x1F\x8B\x08"sv, "compressed twice"},
      {0, "PAR1\x15"sv, "a Parquet file"},
      {0, "\xFF\xFE\0\0"sv, "UTF-32 text"},
      {0, "\0\0\xFE\xFF"sv, "UTF-32 text"},
      {257, "ustar\0"sv, "a tar archive"},
      {257, "ustar  \0"sv, "a tar archive"},
  }};
  for (const auto& [offset, magic, what] : signatures) {
    if (bytes.size() > offset && bytes.substr(offset).starts_with(magic)) return what;
  }
  return {};
}

/// Random bytes hold one such control character in ten, and text holds next to none.
bool looks_binary(std::string_view head) {
  const auto controls = std::ranges::count_if(
      head, [](unsigned char c) { return (c > 0 && c < '\t') || (c > '\r' && c < 0x1A); });
  return controls > std::ssize(head) / 50 + 2;
}

/// Whether most of the bytes at offsets of this parity are zero, as in UTF-16 of ASCII.
bool mostly_zero(std::string_view head, std::size_t parity) {
  std::size_t zeros = 0;
  for (std::size_t i = parity; i < head.size(); i += 2) zeros += head[i] == '\0' ? 1 : 0;
  return zeros > head.size() / 4;
}

}  // namespace

void TextDecoder::decode(std::string_view bytes, std::string& text) {
  if (encoding_ == Encoding::unknown) recognise(bytes);
  const std::size_t from = text.size();
  if (encoding_ == Encoding::bytes) {
    text += bytes;
  } else {
    decode_utf16(bytes, text);
  }
  unify_line_ends(text, from);
}

void TextDecoder::recognise(std::string_view& bytes) {
  const auto refuse = [&](std::string_view what) {
    throw FileError(fmt::format("{}: this is {}, and data must be a CSV, TSV, LIBSVM or .npy file",
                                source_, what));
  };
  if (const auto what = foreign_format(bytes)) refuse(*what);
  const std::string_view head = bytes.substr(0, 4096);
  const auto skip = [&](std::string_view mark) {
    if (!bytes.starts_with(mark)) return false;
    bytes.remove_prefix(mark.size());
    return true;
  };
  if (skip("\xFF\xFE") || (mostly_zero(head, 1) && !mostly_zero(head, 0))) {
    encoding_ = Encoding::utf16_little;
  } else if (skip("\xFE\xFF") || (mostly_zero(head, 0) && !mostly_zero(head, 1))) {
    encoding_ = Encoding::utf16_big;
  } else {
    if (looks_binary(head)) refuse("a binary file");
    skip("\xEF\xBB\xBF");
    encoding_ = Encoding::bytes;
  }
}

void TextDecoder::decode_utf16(std::string_view bytes, std::string& text) {
  unfinished_ += bytes;
  const std::size_t high = encoding_ == Encoding::utf16_big ? 0 : 1;
  const auto unit = [&](std::size_t at) -> char32_t {
    return static_cast<unsigned char>(unfinished_[at + high]) * 256U +
           static_cast<unsigned char>(unfinished_[at + 1 - high]);
  };
  std::size_t at = 0;
  for (; at + 2 <= unfinished_.size(); at += 2) {
    char32_t code = unit(at);
    if ((code & 0xFC00) == 0xD800) {
      if (at + 4 > unfinished_.size()) break;
      if ((unit(at + 2) & 0xFC00) == 0xDC00) {
        at += 2;
        code = 0x10000 + ((code & 0x3FF) << 10) + (unit(at) & 0x3FF);
      }
    }
    const bool lone_surrogate = code >= 0xD800 && code <= 0xDFFF;
    append_utf8(text, lone_surrogate ? U'\uFFFD' : code);
  }
  unfinished_.erase(0, at);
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

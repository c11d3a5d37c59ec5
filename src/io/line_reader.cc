#include "io/line_reader.h"

#include <fmt/core.h>
#include <mercer/dataset.h>
#include <mercer/errors.h>

#include <algorithm>

#include "io/text.h"

namespace mercer::io {

/// The end of the line that begins at `start`, reading as far as it takes. Both are counted from
/// the first unread byte, since a refill moves that to the front of the buffer.
std::size_t LineReader::find_end(std::size_t start, Index line) {
  for (std::size_t searched = start;;) {
    const std::size_t found = buffer_.find('\n', position_ + searched);
    searched = std::min(found, buffer_.size()) - position_;
    if (static_cast<Index>(searched - start) > max_line_bytes) {
      fail(line, fmt::format("the line is longer than the limit of {} MiB", max_line_bytes >> 20));
    }
    if (found != buffer_.npos || !refill_) return searched;
    read_more();
  }
}

void LineReader::read_more() {
  buffer_.erase(0, position_);
  position_ = 0;
  if (!refill_(buffer_)) refill_ = nullptr;
}

std::string_view LineReader::upcoming(std::size_t bytes) {
  while (buffer_.size() - position_ < bytes && refill_) read_more();
  const std::string_view text = std::string_view(buffer_).substr(position_, bytes);
  return text.substr(0, text.rfind('\n') + 1);
}

std::optional<std::string_view> LineReader::next() {
  const std::size_t length = find_end(0, line_ + 1);
  if (position_ == buffer_.size()) return {};
  std::string_view text(buffer_.data() + position_, length);
  position_ = std::min(position_ + length + 1, buffer_.size());
  ++line_;
  // Joining files leaves their byte-order marks inside, and Windows' copy ends with a Ctrl-Z.
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  if (text.ends_with('\x1A')) text.remove_suffix(1);
  return text;
}

void LineReader::skip_blank_lines() {
  while (true) {
    const std::size_t length = find_end(0, line_ + 1);
    if (!trim(std::string_view(buffer_).substr(position_, length)).empty() || !next()) return;
  }
}

std::string_view LineReader::preview() {
  constexpr Index least_lines = 8, most_lines = 300;
  constexpr std::size_t enough_bytes = std::size_t{1} << 18;
  std::size_t length = 0;
  for (Index count = 0; count < (length < enough_bytes ? most_lines : least_lines); ++count) {
    const std::size_t end = find_end(length, line_ + count + 1);
    length = std::min(end + 1, buffer_.size() - position_);
  }
  return std::string_view(buffer_).substr(position_, length);
}

void LineReader::fail(Index line, std::string_view message) const {
  throw FileError(fmt::format("{}, line {}: {}", source_, line, message));
}

}  // namespace mercer::io

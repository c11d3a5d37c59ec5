/// A stream of bytes, as the stages of reading hand it to one another.
#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <utility>

namespace mercer::io {

/// Gives a stream's next piece, which is valid until the next call. An empty one ends the stream.
using Chunks = std::function<std::string_view()>;

/// The first piece of `chunks`, which stays unread.
[[nodiscard]] inline std::string_view peek(Chunks& chunks) {
  const std::string_view first = chunks();
  chunks = [unread = std::optional(first), rest = std::move(chunks)]() mutable {
    return unread ? *std::exchange(unread, std::nullopt) : rest();
  };
  return first;
}

}  // namespace mercer::io

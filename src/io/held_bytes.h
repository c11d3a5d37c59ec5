/// Bytes that are in memory or in a mapped file, and whatever keeps them there.
#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "io/posix_file.h"

namespace mercer::io {

struct HeldBytes {
  std::string_view view{};  ///< It starts where any number may.
  std::shared_ptr<const void> owner{};

  template <class T>
  [[nodiscard]] std::span<const T> as() const {
    return {reinterpret_cast<const T*>(view.data()), view.size() / sizeof(T)};
  }
};

/// The whole of a regular file, read-only. It outlasts `file`. Throws FileError.
[[nodiscard]] HeldBytes map_file(const PosixFile& file);

}  // namespace mercer::io

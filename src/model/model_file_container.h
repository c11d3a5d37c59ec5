/// The model file's outer layer: a header of text and a block of arrays, framed and checksummed.
/// docs/reference/formats.md gives the layout.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "io/little_endian.h"

namespace mercer::io {

inline constexpr std::string_view model_magic = "\x89MERCER\n";

/// Rises only when a file could mislead an older reader. Additions that it can safely ignore, or
/// will refuse by name, keep the version.
inline constexpr std::uint64_t model_format_version = 2;

struct ModelSections {
  std::string_view header;
  std::string_view arrays;
};

/// Gives `sink` the file piece by piece. Each of `arrays` is padded to a multiple of 8 bytes.
void write_sections(std::string_view header, std::span<const std::string_view> arrays,
                    const std::function<void(std::string_view)>& sink);
[[nodiscard]] std::string pack_sections(const ModelSections& sections);

/// Views into `bytes`. Throws FileError for a file that is foreign, newer, cut short or damaged.
[[nodiscard]] ModelSections unpack_sections(std::string_view bytes);

}  // namespace mercer::io

/// Undoes gzip, bzip2, xz or zstd compression, which it recognises by content.
#pragma once

#include <string>

#include "io/chunks.h"

namespace mercer::io {

/// Bytes that are not compressed pass through. Only the last piece is short. The stream throws
/// whatever `input` throws, and a FileError that names `source` if it is cut short or a checksum
/// does not match.
[[nodiscard]] Chunks decompress(Chunks input, const std::string& source);

}  // namespace mercer::io

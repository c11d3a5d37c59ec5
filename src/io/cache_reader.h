/// Reads a cache's batches from its bytes, checking each block as it is used.
#pragma once

#include <mercer/dataset.h>
#include <mercer/files.h>

#include <string>

#include "io/held_bytes.h"
#include "io/table.h"

namespace mercer::io {

/// `source` names the cache in messages. For a temporary one it is the text's own name. Throws
/// FileError if the cache is cut short, damaged or from a newer release.
[[nodiscard]] Dataset::Contents read_cache(HeldBytes bytes, const std::string& source);

/// Throws FileError for options that say how to read text, which a cache has done.
void check_cache_options(const ReadOptions& options, const Dataset::Contents& cache);

}  // namespace mercer::io

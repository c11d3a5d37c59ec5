/// Reads a NumPy .npy file as the table, with no header, that has the same numbers.
#pragma once

#include <mercer/dataset.h>

#include <string>
#include <vector>

#include "io/chunks.h"
#include "io/held_bytes.h"
#include "io/table.h"

namespace mercer::io {

/// All the bytes of a stream that starts with a whole header, but no more than that promises and
/// one piece. Both functions throw a FileError that names `source`.
[[nodiscard]] HeldBytes gather_npy(const Chunks& bytes, const std::string& source, Index max_bytes,
                                   Index most_in_memory);

/// `in_batches`, the rows stay in `bytes` until they are asked for.
[[nodiscard]] Dataset::Contents read_npy(HeldBytes bytes, const std::string& source,
                                         const ReadOptions& options, bool in_batches);

}  // namespace mercer::io

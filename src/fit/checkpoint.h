/// Which file each rank keeps its progress in, and what ties that file to one
/// fit.
#pragma once

#include "io/journal.h"
#include "training/rows.h"

namespace mercer {

/// It keeps nothing if the options name no file. Throws FileError.
[[nodiscard]] Journal open_checkpoint(const Rows& data, const Options& options);

/// Adds a warning if any rank could not write its file.
void warn_of_checkpoint(const Journal& journal, const Comm& comm, Report& report);

}  // namespace mercer

/// Which file each rank of a communicator keeps its progress in, and what ties that file to one
/// fit.
#pragma once

#include "io/journal.h"
#include "training/training_data.h"

namespace mercer::shares {

/// The leader has the file that the options name, and rank k that name with ".k" after it.
[[nodiscard]] std::string checkpoint_path(const std::string& path, Index rank);

/// It keeps nothing if the options name no file. Throws FileError.
[[nodiscard]] Journal open_checkpoint(const TrainingData& data, const Options& options);

/// Notes that the fit went on from it, and warns if it could not be written.
void remark_on_checkpoint(const Journal& journal, const Comm& comm, Report& report);

}  // namespace mercer::shares

/// Chooses the task that a training set's target poses, and encodes the target for it.
#pragma once

#include <mercer/encoding.h>

#include <vector>

#include "tables/labelled_rows.h"

namespace mercer::io {

/// Fills in the task, the classes and the schema's part for the target, which is the column at
/// `position`. A LIBSVM file's labels are at 0.
[[nodiscard]] TargetColumns choose_target(const Batches& batches, Index position,
                                          const TrainingOptions& options, EncodedDataset& training);

}  // namespace mercer::io

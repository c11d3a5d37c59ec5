/// Chooses the task that a training set's target poses, and encodes the target for it.
#pragma once

#include <mercer/encoding.h>

#include <vector>

#include "tables/labelled_rows.h"
#include "tables/spelling.h"

namespace mercer::io {

/// Fills in the task, the classes and the schema's part for the target, which is the column at
/// `position`. A LIBSVM file's labels are at 0. `is_categorical` says that its values are classes,
/// as spelt.
[[nodiscard]] TargetColumns choose_target(const Batches& batches, Index position,
                                          const Spelling& spelling, bool is_categorical,
                                          const TrainingOptions& options, EncodedDataset& training);

}  // namespace mercer::io

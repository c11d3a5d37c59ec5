/// The folds of cross-validation, dealt as LIBSVM deals them with the GNU C library, so that scores
/// can be compared with its own. They are the same here on every system.
#pragma once

#include <vector>

#include "libsvm/rows.h"

namespace mercer::libsvm {

using Folds = std::vector<std::vector<Index>>;

/// Each row in one of `count` folds. If `stratified`, each class is dealt by itself, which can
/// leave a fold empty.
[[nodiscard]] Folds deal_folds(const LibsvmRows& rows, Index count, bool stratified);

}  // namespace mercer::libsvm

/// Maps each feature, and perhaps the target, from the range that it has to a chosen interval.
#pragma once

#include <mercer/libsvm_programs.h>

#include <optional>
#include <vector>

#include "libsvm/rows.h"

namespace mercer::libsvm {

struct FeatureRange {
  Index index;
  Interval range;
};

struct TargetScaling {
  Interval range;
  Interval goal;
};

struct Scaling {
  Interval goal{};
  std::vector<FeatureRange> features{};  ///< By rising index. One that is not here is dropped.
  std::optional<TargetScaling> target{};
};

/// The affine map that takes the ends of `range` to those of `goal`, exactly. Nothing is clipped.
[[nodiscard]] double rescale(double value, Interval range, Interval goal);

/// The features that vary, where an absent entry counts as 0.
[[nodiscard]] std::vector<FeatureRange> feature_ranges(const LibsvmRows& rows);
/// Throws FileError if the rows have no targets.
[[nodiscard]] Interval target_range(const LibsvmRows& rows);

}  // namespace mercer::libsvm

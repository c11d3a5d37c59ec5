/// The user's own columns, as runs of the features that they were encoded into.
#pragma once

#include <mercer/schema.h>

#include <vector>

#include "tables/feature_matrix.h"

namespace mercer::automatic {

struct FeatureRun {
  Index first;
  Index count;
};

/// One for each of the schema's columns or, if it has none, for each feature.
[[nodiscard]] inline std::vector<FeatureRun> runs_of(const Schema& schema, Index features) {
  std::vector<FeatureRun> runs;
  for (Index first = 0; schema.columns.empty() && first < features; ++first)
    runs.push_back({first, 1});
  Index first = 0;
  for (const ColumnEncoding& column : schema.columns) {
    runs.push_back({first, io::count_features({&column, 1})});
    first += runs.back().count;
  }
  return runs;
}

}  // namespace mercer::automatic

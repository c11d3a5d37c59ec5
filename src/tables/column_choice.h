/// Chooses how a training table's column becomes features.
#pragma once

#include <mercer/encoding.h>

#include <optional>

#include "tables/column_kinds.h"
#include "tables/column_scan.h"

namespace mercer::io {

struct ColumnWishes {
  bool categorical = false;
  bool numeric = false;
  bool standardise = true;
};

/// Gives nothing for a column that is constant or empty, and tells `log` of anything else that it
/// leaves out. Throws for a column of numbers or dates with stray text in it.
/// It adds to `log.gaps` the missing values of a column that gets features.
[[nodiscard]] std::optional<ColumnEncoding> choose_encoding(const ColumnScan& scan,
                                                            const ColumnWishes& wishes,
                                                            const Surroundings& table,
                                                            EncodedData& log);

}  // namespace mercer::io

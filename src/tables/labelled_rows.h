/// Drops the rows that have no target, in the same way for training and for certifying.
#pragma once

#include <mercer/encoding.h>

#include <functional>
#include <memory>

#include "io/batches.h"

namespace mercer::io {

struct TargetColumns {
  std::vector<Index> positions{};  ///< Empty if there is no target.
  /// Row-major, with NaN for a missing one, from a batch that starts with those columns.
  std::function<std::vector<double>(const Batch&)> encode{};
  std::string advice{};  ///< A sentence, for when rows have no target.
};

/// The rows of `batches` with all their targets. It warns `log` of any others, and if it
/// `lists_rows` puts their numbers there too.
[[nodiscard]] std::shared_ptr<const Batches> drop_unlabelled_rows(
    const std::shared_ptr<const Batches>& batches, const TargetColumns& targets, bool lists_rows,
    EncodedData& log);

}  // namespace mercer::io

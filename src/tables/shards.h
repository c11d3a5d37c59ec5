/// Encodes one share of a plan's rows, and tells what a fit must know of all the shares.
#pragma once

#include <optional>

#include "data/moments.h"
#include "tables/row_collector.h"

namespace mercer::io {

/// Throws std::invalid_argument unless 0 ≤ rank < ranks.
void check_share(Share share);

/// Whether the rows of a share are too many to hold under the limit. It is the same on all ranks.
[[nodiscard]] bool spills(const EncodingPlan& plan, Share share, const Execution& execution);

/// Sets the rows of `encoded` and its `whole`, and adds to its counts and warnings. `entries` are
/// the moments of all the entries of x, if they are known without a pass.
void encode_share(EncodingPlan given, Share share, Holding holding, const Execution& execution,
                  std::optional<Moments> entries, EncodedData& encoded);

}  // namespace mercer::io

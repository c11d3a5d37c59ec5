/// The row of totals that a spreadsheet puts below a table, which would pass for a huge outlier.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "io/batches.h"
#include "tables/spelling.h"

namespace mercer::io {

/// `batches` without such a last row and any notes below it, of which it then tells `notes`. A row
/// that starts with a word such as "Total" needs only to hold some column's sum. Any other row must
/// hold little but sums.
[[nodiscard]] std::shared_ptr<const Batches> drop_totals(std::shared_ptr<const Batches> batches,
                                                         const Speller& speller,
                                                         std::vector<std::string>& notes);

/// The word such as "Total" with which the last row starts, if it does.
[[nodiscard]] std::optional<std::string> find_caption(const Batches& batches);

}  // namespace mercer::io

/// Reads LIBSVM's format: on each line a label, then index:value for each feature that is not 0.
///
/// Beyond LIBSVM's own reader it takes indices in any order, qid:, # comments, blank lines, and
/// files with no labels. It refuses values that are not finite, and text that it would have to
/// skip.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "io/line_reader.h"
#include "io/table.h"

namespace mercer::io {

/// Whether a file that starts with `preview` is meant to be in this format, even if it has faults.
/// If that `is_expected`, labels with no features are too.
[[nodiscard]] bool looks_like_libsvm(std::string_view preview, bool is_expected);

/// Throws FileError. If the format `is_guess`, a message may suggest another.
[[nodiscard]] LibsvmRows read_libsvm(LineReader& lines, bool is_guess);
/// The same, but it gives the rows to `take`.
void read_libsvm_in_batches(LineReader& lines, bool is_guess,
                            const std::function<void(const LibsvmRows&)>& take);

[[nodiscard]] std::string describe_libsvm(Index rows, Index largest_index);

/// Adds a row with the features in `text`, a part of the last of `lines`. Throws FileError.
void read_libsvm_features(std::string_view text, const LineReader& lines, LibsvmRows& rows);

}  // namespace mercer::io

/// Reads text in one pass and writes its cache, holding one batch at a time.
#pragma once

#include <mercer/dataset.h>

#include <functional>
#include <string_view>

#include "io/line_reader.h"

namespace mercer::io {

using ByteSink = std::function<void(std::string_view)>;

/// Both throw as the readers do.
void cache_table(LineReader& lines, const ReadOptions& options, const ByteSink& sink);
void cache_libsvm(LineReader& lines, bool is_guess, const ByteSink& sink);

}  // namespace mercer::io

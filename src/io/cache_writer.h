/// Reads text in one pass and writes its cache, holding one batch at a time.
#pragma once

#include <mercer/dataset.h>

#include <functional>
#include <string_view>

#include "io/cache_source.h"
#include "io/line_reader.h"

namespace mercer::io {

struct CacheOutput {
  std::function<void(std::string_view)> write;
  std::function<CacheSource()> source{};  ///< It is asked once all the text has been read.
};

/// Both throw as the readers do.
void cache_table(LineReader& lines, const ReadOptions& options, const CacheOutput& output);
void cache_libsvm(LineReader& lines, bool is_guess, const CacheOutput& output);

}  // namespace mercer::io

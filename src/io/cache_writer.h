/// Reads a file in one pass and writes its cache, holding one batch at a time.
#pragma once

#include <mercer/dataset.h>

#include <functional>
#include <string_view>

#include "io/cache_source.h"
#include "io/line_reader.h"
#include "io/table.h"

namespace mercer::io {

struct CacheOutput {
  std::function<void(std::string_view)> write;
  std::function<CacheSource()> source{};  ///< It is asked once all the file has been read.
};

/// Adds to the notes, gives the rows to `take` in batches, and returns the table without them.
using TableReading = std::function<Table(std::vector<std::string>& notes,
                                         const std::function<void(const Table&)>& take)>;

/// Both throw as the readers do.
void cache_table(const TableReading& read, const ReadOptions& options, const CacheOutput& output);
void cache_libsvm(LineReader& lines, bool is_guess, const CacheOutput& output);

}  // namespace mercer::io

/// Reads Parquet files, and Arrow's files and streams, with pyarrow in a child process.
///
/// Arrow's C++ library is larger than all of Mercer and has no stable ABI, so it is not linked.
/// arrow_reader.py is the child, and describes what it sends.
#pragma once

#include <mercer/dataset.h>

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/posix_file.h"
#include "io/table.h"

namespace mercer::io {

/// The text of arrow_reader.py, which the build compiles in.
extern const std::string_view arrow_reader_script;

struct ArrowFormat {
  std::string_view magic;
  std::string_view name;  ///< For messages, and for the child.
};

/// That of a file that starts with `bytes`, if it is one of the three.
[[nodiscard]] std::optional<ArrowFormat> find_arrow_format(std::string_view bytes);

struct ArrowInput {
  ArrowFormat format;
  const PosixFile& file;  ///< A regular one.
  std::string source;     ///< Printable.
  /// Hears the rows read, all the rows (0 if not known), and the least bytes that the table's cells
  /// take. It may throw.
  std::function<void(Index done, Index total, Index bytes)> watch;
};

/// Tells `notes` what was read. With `take`, that gets the rows in batches, and the table that is
/// returned has none. Throws FileError, and never returns fewer rows than the file has.
[[nodiscard]] Table read_arrow(const ArrowInput& input, const ReadOptions& options,
                               std::vector<std::string>& notes,
                               const std::function<void(const Table&)>& take = {});

}  // namespace mercer::io

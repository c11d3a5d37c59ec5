/// The declarations with which Weka's ARFF files start. A table with no header follows them.
#pragma once

#include "io/table_layout.h"

namespace mercer::io {

/// Whether a file that starts with `preview` is one.
[[nodiscard]] bool looks_like_arff(std::string_view preview);

/// Reads up to the first row of data. Throws FileError.
[[nodiscard]] TableLayout read_arff_header(LineReader& lines);

}  // namespace mercer::io

/// Finds what a table's own numbers show of their decimal marks.
#pragma once

#include "io/table.h"

namespace mercer::io {

/// Sets the `decimal_mark` of each column of text that has none yet, if one of its cells shows it.
void find_decimal_marks(Table& table);

}  // namespace mercer::io

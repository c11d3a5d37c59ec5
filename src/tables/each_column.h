/// Work on a table's columns, shared among threads.
#pragma once

#include <mercer/encoding.h>

#include <functional>

namespace mercer::io {

/// Adds the counts, notes and warnings of `more`.
void add_log(EncodedData more, EncodedData& log);

/// Calls work(column, its log) for each of `columns` columns of `rows` cells. Their counts, notes
/// and warnings are added to `log`, and the first failure is thrown, in the order of the columns,
/// so that nothing depends on the number of threads.
void for_each_column(Index columns, Index rows, EncodedData& log,
                     const std::function<void(Index, EncodedData&)>& work);

}  // namespace mercer::io

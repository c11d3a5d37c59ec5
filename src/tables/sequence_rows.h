/// A table's column of texts, as the rows of a kernel of sequences.
#pragma once

#include "io/batches.h"

namespace mercer::io {

/// Of the columns at those positions, the one whose texts are longest. Throws if none has any.
[[nodiscard]] Index choose_sequence_column(const Batches& batches, Indices positions);

[[nodiscard]] Matrix encode_sequences(const Table& table, const TableColumn& column);

}  // namespace mercer::io

/// Blocks and products between two sets of points of one geometry, on all the threads.
#pragma once

#include "gram/locality.h"
#include "gram/source.h"

namespace mercer {

struct Side {
  const Points& points;
  Indices indices;
};

/// As Source::block.
template <Real T>
void write_tiles(Side rows, Side columns, RowPointers<T> out, Meter& meter);

/// As Source::product. It leaves tiles out only if it has the `locality` of the rows' points.
Index multiply_tiles(Side rows, Side columns, const std::optional<Locality>& locality,
                     Precision precision, ProductArrays arrays, Meter& meter);

}  // namespace mercer

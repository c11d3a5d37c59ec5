/// The product of a square block of the kernel matrix with one vector, from about one triangle.
#pragma once

#include "gram/source.h"

namespace mercer {

/// Computes each run of columns against its own rows and those below it, and takes the part above
/// from the mirror image of that. Returns the number of entries that it saved.
template <Real T>
Index multiply_symmetric(const Points& points, Indices ids, ProductArrays arrays, Meter& meter);

}  // namespace mercer

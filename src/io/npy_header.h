/// The start of a NumPy .npy file, which gives the array's type, order and shape.
///
/// Reference  NumPy Enhancement Proposal 1, and versions 2 and 3 in numpy.lib.format.
#pragma once

#include <mercer/matrix.h>

#include <cstddef>
#include <string_view>

#include "io/table.h"

namespace mercer::io {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

struct NpyHeader {
  std::size_t size = 0;  ///< The bytes before the first value.
  char kind = 'f';       ///< 'f' for reals, 'i' and 'u' for integers, and 'b' for truth values.
  Index value_bytes = 8;
  bool big_endian = false;
  bool by_columns = false;  ///< Fortran's order.
  Index rows = 0;
  Index columns = 0;  ///< 1 for an array of one dimension.
};

/// Reads it from the file's first bytes. Throws through `origin` unless the array has one or two
/// dimensions, holds real numbers, and is neither empty nor too wide.
[[nodiscard]] NpyHeader read_npy_header(std::string_view start, const Origin& origin);

}  // namespace mercer::io

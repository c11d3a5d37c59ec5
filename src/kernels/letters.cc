#include "kernels/letters.h"

#include <mercer/sequences.h>

#include <cmath>
#include <stdexcept>

namespace mercer {

void check_letters(const MatrixView& x) {
  const auto refuse = [] {
    throw std::invalid_argument("the kernel takes a text for each row, and X holds numbers");
  };
  if (x.columns() != sequence_columns) refuse();
  for (Index row = 0; row < x.rows(); ++row) {
    for_each_nonzero(x, row, [&](Index /*place*/, double code) {
      if (code < 0 || code > 0x10FFFF || code != std::floor(code)) refuse();
    });
  }
}

std::u32string letters_of(const MatrixView& x, Index row) {
  std::u32string letters;
  for_each_nonzero(x, row, [&](Index place, double code) {
    if (place > std::ssize(letters)) letters.resize(place);
    letters.push_back(static_cast<char32_t>(code));
  });
  return letters;
}

}  // namespace mercer

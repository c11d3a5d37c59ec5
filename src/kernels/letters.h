/// The text that a row of sequences.h stands for.
#pragma once

#include <string>

#include "data/matrix_rows.h"

namespace mercer {

/// Throws std::invalid_argument unless each number in x is a letter's.
void check_letters(const MatrixView& x);

[[nodiscard]] std::u32string letters_of(const MatrixView& x, Index row);

}  // namespace mercer

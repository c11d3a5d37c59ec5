/// A matrix's singular values and right singular vectors, where its columns differ widely in size.
///
/// Method     One-sided Jacobi: pairs of rows are rotated until all are orthogonal. A rotation
///            never mixes two columns, so each column's errors are a few ε of its own norm.
/// Cost       About ten sweeps of 4·rows²·columns flops.
/// Reference  Golub and Van Loan, Matrix Computations, 4th ed., §8.6.
#pragma once

#include "compute/dense_matrix.h"
#include "compute/meter.h"

namespace mercer {

/// Turns each row into a singular value times its vector, in no order. Rows whose squared norm is
/// at most `negligible` are left as they are. Throws Interrupted.
void orthogonalise_rows(Rectangle<double> rows, double negligible, Meter& meter);

}  // namespace mercer

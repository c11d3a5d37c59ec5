/// Keeping an iterate's values, and the variances of their errors, in step with its coefficients.
#pragma once

#include <span>

#include "gram/gram.h"
#include "solvers/subproblem.h"

namespace mercer {

struct Accuracy {
  Precision precision;
  double tolerance;  ///< What one product may leave out.
};

/// Adds that multiple of a product on those rows to the iterate's values.
void add_to_values(Iterate& iterate, Indices rows, const Product& product, double multiple = 1);
/// Adds K(rows, columns)·changes to the iterate's values, or throws and leaves them as they were.
void add_to_values(Gram& gram, Iterate& iterate, Indices rows, Indices columns,
                   std::span<const double> changes, Accuracy accuracy, Reuse reuse);

/// Gives the iterate those coefficients, for the columns that differ, or throws and leaves it as it
/// was.
void move_coefficients(Gram& gram, Iterate& iterate, std::vector<double> coefficients,
                       Accuracy accuracy);

/// Computes those rows' values afresh in float64. Returns whether all the old ones were within the
/// error that had been allowed for them, which is a test of the rounding model on this very data.
bool recompute_values(Gram& gram, Iterate& iterate, Indices rows, double tolerance);

}  // namespace mercer

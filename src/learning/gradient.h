/// The gradient of a criterion on one batch, in all of a kernel's parameters.
#pragma once

#include "compute/meter.h"
#include "learning/criteria.h"
#include "learning/parameters.h"

namespace mercer::learning {

struct Gradient {
  double loss = 0;  ///< NaN if the batch's matrix is not positive definite. The rest is then zeros.
  std::vector<double> by_number;
};

/// It charges the meter for the batch's square of entries. `kernel` and `alpha` are those that
/// `parameters` gives for some numbers.
[[nodiscard]] Gradient gradient_on(const Batch& batch, const MatrixView& x, Criterion criterion,
                                   const Parameters& parameters, const Composite& kernel,
                                   double alpha, Meter& meter);

/// What that takes for a batch of so many rows.
[[nodiscard]] Index bytes_of_gradient(const Composite& kernel, Index rows);

}  // namespace mercer::learning

/// A subproblem's solution for the linear kernel, as f(x) = v·x + b.
#pragma once

#include <vector>

#include "solvers/bounds.h"

namespace mercer {

struct ColumnWeights {
  std::vector<double> weights{};  ///< v
  double intercept = 0;
  Bounds bounds{};
  Index iterations = 0;
  StopReason stop = StopReason::precision;
};

}  // namespace mercer

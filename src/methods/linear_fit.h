/// A linear model on a design, for every output.
#pragma once

#include "methods/context.h"
#include "solvers/bounds.h"
#include "solvers/newton.h"
#include "training/solver_rows.h"

namespace mercer {

/// The solves that run at the same time. Class pairs can, on a stored design and one rank. Targets
/// take turns, and share their Hessian.
[[nodiscard]] Index designs_at_once(const Facts& facts, Index ranks, bool is_stored);

/// A design's features, computed once and held.
class StoredDesign {
 public:
  StoredDesign(const Design& streamed, Index rows, Meter& meter);
  [[nodiscard]] const Design& design() const { return design_; }
  [[nodiscard]] const double* row(Index i) const { return &values_[i * design_.rank()]; }

 private:
  Buffer<double> values_;
  Design design_;
};

struct LinearFit {
  std::vector<double> weights;  ///< A row for each output.
  std::vector<double> intercepts;
  Report report;  ///< Its rows, iterations, and why the solvers stopped.
  Bounds bounds;
  double squared_duals = 0;  ///< Summed over the rows and outputs.
};

/// An upper bound on vᵀKv under the true kernel, for an output's dual point. It is called once for
/// each output, by several threads at once unless there are several ranks.
using NormBound = std::function<double(const Output&, const LinearIterate&)>;

/// The design has a row for each of `rows`.
[[nodiscard]] LinearFit fit_linear(const FitContext& context, const SolverRows& rows,
                                   const Design& design, const NormBound& norm_bound);

}  // namespace mercer

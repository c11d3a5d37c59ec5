/// The kernel matrix of a sample at one gamma, which all its folds and values of C share.
#pragma once

#include "gram/oracle.h"
#include "solvers/subproblem.h"
#include "tune/trainer.h"

namespace mercer::tuning {

/// One term of an output: a coefficient on the row at that place in the sample.
struct Term {
  Index place;
  Index output;
  double coefficient;
};

/// Safe to use from several threads at once.
class SharedKernel {
 public:
  /// Of the bench's problem as it stands. Throws Interrupted.
  SharedKernel(const Bench& bench, bool retains);

  [[nodiscard]] Gram view(Indices places, Meter& meter) const { return gram_.view(places, meter); }
  [[nodiscard]] bool is_semidefinite() const { return oracle_.is_semidefinite(); }

  /// The outputs of the rows at `places`, row-major. Each entry is fetched once, however many
  /// outputs it serves. A single output is computed in float32 if that keeps within `error`.
  [[nodiscard]] std::vector<double> outputs(Indices places, std::vector<Term> terms,
                                            std::span<const double> intercepts, Meter& meter,
                                            double error = 0) const;
  /// What that takes, beyond twice its result.
  static constexpr Index working_bytes = Index{1} << 20;

 private:
  Oracle oracle_;
  Gram gram_;
};

}  // namespace mercer::tuning

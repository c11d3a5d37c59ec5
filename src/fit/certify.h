/// Certificates, recomputed in float64 from a model and the data alone.
///
/// One pass of the model over the rows gives its loss. An exact solver's coefficients are also a
/// dual point, and then the same pass gives the norm and the lower bound. Any other model's dual
/// point is the one that its predictions call for, which takes a pass over K (lower_bound.h).
#pragma once

#include "kernels/kernels.h"
#include "methods/context.h"

namespace mercer {

/// With `tightens`, it spends what is left of the budget on the lower bound.
[[nodiscard]] Certified certify(const Job& job, const ModelParts& model, bool tightens);

/// Tests a kernel without a formula, on the entries that the model was made from. `is_thorough`
/// allows passes over a precomputed matrix. Throws std::invalid_argument if it is not symmetric.
void test_kernel(const Job& job, const ModelParts& model, bool is_thorough);

/// By its formula, or else as far as the job has seen its entries.
[[nodiscard]] inline bool has_semidefinite_kernel(const Job& job) {
  return job.oracle ? job.oracle->is_semidefinite() : is_semidefinite(job.facts.problem.kernel);
}

/// Withdraws the bounds of a Report or a Certificate if the kernel is indefinite, and otherwise
/// records whether they take it on trust.
template <class Claim>
void qualify_bounds(const Job& job, Claim& claim, GapFacts& facts) {
  if (has_semidefinite_kernel(job)) {
    facts.is_on_trust = claim.lower_bound && is_on_trust(job.facts.problem.kernel);
    return;
  }
  claim.objective = claim.lower_bound = claim.gap = std::nullopt;
  facts = {NoGap::indefinite};
}

}  // namespace mercer

/// Certificates, recomputed in float64 from a model and the data alone.
///
/// One pass of the model over the rows gives its loss. An exact solver's coefficients are also a
/// dual point, and then the same pass gives the norm and the lower bound. Any other model's dual
/// point is the one that its predictions call for, which takes a pass over K.
#pragma once

#include "methods/context.h"
#include "solvers/bounds.h"

namespace mercer {

/// Tests a kernel without a formula, on the entries that the model was made from. `is_thorough`
/// allows passes over a precomputed matrix. Throws std::invalid_argument if it is not symmetric.
void test_kernel(const FitContext& context, const ModelParts& model, bool is_thorough);

/// Withdraws the bounds of a Report or a Certificate if the kernel has been caught out, and
/// otherwise says if they take it on trust.
template <class Claim>
void qualify_bounds(Claim& claim, const Oracle& oracle) {
  std::erase(claim.notes, assumed_definite_note);
  if (oracle.is_semidefinite()) {
    if (claim.lower_bound && oracle.is_given()) claim.notes.emplace_back(assumed_definite_note);
    return;
  }
  claim.objective = claim.lower_bound = claim.gap = std::nullopt;
  if (std::ranges::count(claim.notes, indefinite_note) == 0)
    claim.notes.emplace_back(indefinite_note);
}

/// With `tightens`, it spends what the meter has left on the lower bound.
[[nodiscard]] Certificate certify_within(const FitContext& context, const ModelParts& model,
                                         bool tightens);

/// With `certified`, adds the model's certificate to its report; otherwise a note that it has none.
void certify_if_asked(const FitContext& context, ModelParts& parts);

// Its steps, for rows that are not all at hand.

inline constexpr const char* stopped_note = "The run stopped before it could measure the gap.";
/// The certificate of a model that can have no gap, whatever the rows.
[[nodiscard]] std::optional<Certificate> without_gap(const ModelParts& model, bool is_semidefinite);
[[nodiscard]] Certificate too_expensive(Index cost);
/// Replaces a model's coefficients by the dual point that its values call for: minus the loss's
/// slope at each. At a kink that is open, and the coefficient settles it.
void answer_values(const Subproblem& problem, std::span<const double> values, double intercept,
                   std::span<double> coefficients);
/// It `is_short` if the budget ran out before a lower bound.
[[nodiscard]] Certificate certificate_of(const ModelParts& model, const Bounds& total, Index rows,
                                         bool is_semidefinite, bool is_short);

}  // namespace mercer

/// From bounds in a solver's units to the claims of a Report or a Certificate, in those of P.
#pragma once

#include <algorithm>
#include <cmath>

#include "report/outcome.h"
#include "solvers/bounds.h"

namespace mercer {

/// Sets the objective, the lower bound and the gap, and returns why if it cannot set them all. The
/// whole allowance is taken from the lower bound, so that the gap is their difference unless that
/// bound is 0.
template <class Claim>
NoGap state_bounds(Claim& claim, const Bounds& bounds, Index rows, bool is_semidefinite) {
  if (!is_semidefinite) return NoGap::indefinite;
  if (!std::isfinite(bounds.objective + bounds.allowance)) return NoGap::overflow;
  const auto m = static_cast<double>(rows);
  const double floor = bounds.lower >= 0 ? 0 : -infinity;
  const double objective = std::max(bounds.objective, floor) / m;
  claim.objective = objective;
  if (!std::isfinite(bounds.lower)) return NoGap::no_lower_bound;
  const double lower = std::min((bounds.lower - bounds.allowance) / m, objective);
  claim.lower_bound = std::max(lower, floor);
  claim.gap = objective - lower;
  return NoGap::none;
}

/// The same for a model outside the kernel's space.
template <class Claim>
NoGap state_lower_bound(Claim& claim, double lower, Index rows, bool is_semidefinite) {
  if (!is_semidefinite) return NoGap::indefinite;
  if (std::isfinite(lower)) claim.lower_bound = lower / static_cast<double>(rows);
  return NoGap::outside_space;
}

/// Whether the objective's norm is not below 0 by more than rounding, as it can be only if the
/// kernel is indefinite.
[[nodiscard]] inline bool has_norm(const Bounds& bounds) {
  return !(bounds.objective - bounds.loss < -1e-6 * std::abs(bounds.loss) - bounds.allowance);
}

/// Whether no row's term of the objective is ever below 0. Leaving rows out, or making them
/// lighter, can then only lower the optimum, and making them F times heavier raises it at most F
/// times.
[[nodiscard]] inline bool has_floor(const Problem& problem) {
  const Subproblem blank = blank_subproblem(problem);
  return !blank.has_fixed_mass() && !blank.loss.rules().can_be_negative;
}

/// For a model that was fitted on a part of the rows, because of that limit: takes out of its
/// report what holds only for those. Its lower bound holds for them all, times `discount`.
inline void withdraw_claims(Fitted& fitted, StopReason limit, double discount) {
  Report& report = fitted.report;
  report.objective = report.gap = report.training_loss = std::nullopt;
  if (!has_floor(fitted.problem)) report.lower_bound.reset();
  if (report.lower_bound) *report.lower_bound *= discount;
  report.dual_objectives.clear();
  if (report.method == Method::exact && !fitted.outcome.is_constant) {
    report.method = Method::subsample;
  }
  if (report.stop_reason == StopReason::converged || report.stop_reason == StopReason::rank) {
    report.stop_reason = limit == StopReason::converged ? report.stop_reason : limit;
  }
  NoGap& missing = fitted.outcome.gap.missing;
  if (missing != NoGap::indefinite && missing != NoGap::outside_space &&
      missing != NoGap::stray_intercept) {
    missing = NoGap::takes_a_pass;
  }
}

}  // namespace mercer

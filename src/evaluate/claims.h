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

/// For a model that was fitted on a part of the rows, because of that limit: takes out of its
/// report what holds only for those.
inline void withdraw_claims(Fitted& fitted, StopReason limit) {
  Report& report = fitted.report;
  report.objective = report.lower_bound = report.gap = report.training_loss = std::nullopt;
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

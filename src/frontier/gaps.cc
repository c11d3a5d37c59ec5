#include "frontier/gaps.h"

#include <fmt/core.h>

#include <algorithm>

#include "evaluate/claims.h"
#include "evaluate/evaluation.h"
#include "io/text.h"
#include "report/wording.h"

namespace mercer::sweeping {

void GapFinder::learn_from(const Report& report) {
  if (report.is_indefinite) is_semidefinite_ = false;
  lower_bound_ = std::max(lower_bound_, report.lower_bound);
}

std::optional<double> GapFinder::ceiling(const ModelParts& model, bool has_time, Meter& meter) {
  const Report& report = model.report;
  const bool is_solved =
      report.method == Method::exact && report.stop_reason == StopReason::converged;
  // A constant is in the space only where the problem has an intercept, and then has an objective.
  const bool is_in_space =
      model.is_in_kernel_space() && (!model.support.empty() || report.objective);
  if (!is_semidefinite_ || !is_in_space || is_solved) return {};
  if (!has_time) {
    ++skipped_;
    return {};
  }
  Evaluation evaluation(model, SolverRows(examples_));
  evaluation.run(meter);

  Bounds sum;
  for (const Bounds& bounds : evaluation.bounds()) sum += bounds;
  Report claim;
  claim.is_indefinite = state_bounds(claim, sum, set_.rows(), has_norm(sum)) == NoGap::indefinite;
  learn_from(claim);
  if (!claim.objective) return {};
  return *claim.objective + sum.allowance / static_cast<double>(set_.rows());
}

std::optional<double> GapFinder::lower_bound() const {
  return is_semidefinite_ ? lower_bound_ : std::nullopt;
}

std::optional<double> GapFinder::gap(const Report& report, std::optional<double> ceiling) const {
  if (!is_semidefinite_) return {};
  if (!ceiling || !lower_bound_) return report.gap;
  return std::clamp(*ceiling - *lower_bound_, 0.0, std::max(0.0, report.gap.value_or(infinity)));
}

void GapFinder::explain(std::vector<std::string>& notes) const {
  if (!is_semidefinite_) {
    std::ranges::move(notes_on({NoGap::indefinite}), std::back_inserter(notes));
  } else if (skipped_ > 0) {
    notes.push_back(fmt::format("Skipped the gap of {} that would have taken too long to certify.",
                                io::count_of(skipped_, "model")));
  }
}

}  // namespace mercer::sweeping

#include "diagnostics/risk.h"

#include <mercer/libsvm.h>

#include <cmath>

namespace mercer::diagnostics {
namespace {

struct GridPoint {
  double value;
  double share;  ///< Of δ.
};

GridPoint grid_point_above(double size) {
  constexpr double per_octave = 8;
  if (size == 0) return {0, 0.25};
  const double k = std::ceil(per_octave * std::log2(size));
  return {std::max(size, std::exp2(k / per_octave)), 0.5 / (std::abs(k) + 1) / (std::abs(k) + 2)};
}

}  // namespace

std::optional<CappedLoss> CappedLoss::of(const Model& model, double regression_cap) {
  if (model.is_classifier() || model.is_one_class()) return CappedLoss(Hinge{}, 1);
  const Problem& problem = model.problem();
  if (LossFunction(problem.loss).rules().can_be_negative) return {};
  // A loss must be fixed in advance, but a nu-SVR learns its ε, and LIBSVM's file does not hold it.
  const bool has_fixed_loss = !problem.nu && !imported_type(model);
  return CappedLoss(has_fixed_loss ? problem.loss : Absolute{}, regression_cap);
}

double CappedLoss::lipschitz() const {
  const DualTerm slopes = loss_.dual(1);
  const double steepest = std::max(-slopes.lower, slopes.upper);
  // Where its slope is t, the loss is at least curvature·t².
  return slopes.curvature > 0 ? std::min(steepest, std::sqrt(cap_ / slopes.curvature)) : steepest;
}

ModelDiagnosis::Risk bound_risk(const CappedLoss& loss, const Evidence& evidence, double norm,
                                double intercept, double delta) {
  const GridPoint c = grid_point_above(norm), beta = grid_point_above(std::abs(intercept));
  const auto n = static_cast<double>(evidence.rows);
  const double rademacher = c.value * std::sqrt(evidence.trace) / n + beta.value / std::sqrt(n);
  ModelDiagnosis::Risk risk{
      .rows = evidence.rows,
      .training_loss = evidence.training_loss,
      .complexity = 2 * loss.lipschitz() * rademacher,
      .deviation =
          3 * loss.cap() * std::sqrt(std::log(2 / (delta * c.share * beta.share)) / (2 * n))};
  const double at_least = risk.training_loss.value_or(0) + risk.complexity + risk.deviation;
  if (risk.training_loss) risk.bound = at_least;
  if (risk.training_loss || at_least >= loss.cap()) risk.is_vacuous = at_least >= loss.cap();
  return risk;
}

}  // namespace mercer::diagnostics

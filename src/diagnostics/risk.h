/// The risk bound of a ball in the kernel's space, made to hold for a fitted norm and intercept.
///
/// For c and β fixed in advance, {f + b: ‖f‖ ≤ c, |b| ≤ β} has an empirical Rademacher complexity
/// of at most R = c·√(tr K)/n + β/√n. For an L-Lipschitz loss in [0, cap], with probability 1 − δ
/// all of it has risk ≤ training loss + 2L·R + 3·cap·√(ln(2/δ)/(2n)).
///
/// Here c and β each run over 0 and the powers 2^(k/8), whose shares of δ are 1/4 and
/// 1/(2(|k| + 1)(|k| + 2)). Those add up to 1, so the bounds all hold at once.
#pragma once

#include <mercer/diagnostics.h>

#include <algorithm>

#include "losses/loss.h"

namespace mercer::diagnostics {

/// The bounded, Lipschitz loss by which a model's risk is measured.
class CappedLoss {
 public:
  /// Empty for regression under a loss that has no floor.
  [[nodiscard]] static std::optional<CappedLoss> of(const Model& model, double regression_cap);

  [[nodiscard]] double operator()(double u, double y) const { return std::min(cap_, loss_(u, y)); }
  [[nodiscard]] std::string_view name() const {
    return loss_.is<Hinge>() ? "ramp" : loss_.rules().name;
  }
  [[nodiscard]] double cap() const { return cap_; }
  [[nodiscard]] double lipschitz() const;

 private:
  CappedLoss(const Loss& loss, double cap) : loss_(loss), cap_(cap) {}

  LossFunction loss_;
  double cap_;
};

/// What the bound needs of one output's rows.
struct Evidence {
  Index rows = 0;
  double trace = 0;  ///< At least tr K.
  std::optional<double> training_loss{};
};

/// It fails with a probability of at most `delta`.
[[nodiscard]] ModelDiagnosis::Risk bound_risk(const CappedLoss& loss, const Evidence& evidence,
                                              double norm, double intercept, double delta);

}  // namespace mercer::diagnostics

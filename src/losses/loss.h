/// A loss in the two forms that solvers and certificates need: its value and its conjugate.
///
/// To add one, put its parameters' struct in the variant of mercer/problem.h, declare its
/// `rules_of` below, and define that in a file of its own here. The struct's members that are named
/// as in LossParameters are set from those, checked and saved.
#pragma once

#include <mercer/problem.h>

#include <limits>
#include <string_view>

namespace mercer {

inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// A smooth concave function on [0, 1], for a conjugate that is not piecewise quadratic.
struct Curve {
  double (*value)(double s);
  double (*slope)(double s);  ///< Finite, even at the ends.
  double (*bend)(double s);   ///< Minus the slope's derivative.
  /// The s that maximises value(s) + s·(1 − margin).
  double (*peak)(double margin);
};

/// A dual variable, and minus its derivative by the prediction.
struct Response {
  double t;
  double rate;
};

/// ℓ(u, y) = max over lower ≤ t ≤ upper of gain(t) − t·u, where
/// gain(t) = t·y − epsilon·|t| − curvature·t² + curve(|t|) + offset.
struct DualTerm {
  double target;
  double lower;
  double upper;
  double epsilon = 0;
  double curvature = 0;
  const Curve* curve = nullptr;  ///< Only for targets of ±1, with t between 0 and the target.
  double offset = 0;

  [[nodiscard]] bool is_piecewise_linear() const {
    return curvature == 0 && curve == nullptr && lower < upper;
  }
  [[nodiscard]] double gain(double t) const;
  /// The t that attains the maximum at u, which is −ℓ′(u). A piecewise linear loss is first
  /// smoothed, by taking softness·(t − anchor)²/2 from its gain.
  [[nodiscard]] Response response(double u, double anchor = 0, double softness = 0) const;
};

struct LossRules {
  std::string_view name;
  bool is_for_classes = false;
  bool can_be_negative = false;
  /// What its mean is called, if held-out rows are judged by it. If null, the squared loss judges.
  const char* error_name = nullptr;
  double (*value)(double u, double y, const LossParameters&);
  DualTerm (*dual)(double y, const LossParameters&);
};

// Each is defined in its loss's file.
const LossRules& rules_of(const Hinge& loss);
const LossRules& rules_of(const SquaredHinge& loss);
const LossRules& rules_of(const Logistic& loss);
const LossRules& rules_of(const Squared& loss);
const LossRules& rules_of(const Absolute& loss);
const LossRules& rules_of(const EpsilonInsensitive& loss);
const LossRules& rules_of(const Quantile& loss);
const LossRules& rules_of(const LinearLoss& loss);

class LossFunction {
 public:
  LossFunction(const Loss& loss);  // NOLINT(google-explicit-constructor)

  [[nodiscard]] const LossRules& rules() const { return *rules_; }
  template <class OneLoss>
  [[nodiscard]] bool is() const {
    return std::holds_alternative<OneLoss>(loss_);
  }
  [[nodiscard]] double operator()(double u, double y) const {
    return rules_->value(u, y, parameters_);
  }
  [[nodiscard]] DualTerm dual(double y) const { return rules_->dual(y, parameters_); }

 private:
  Loss loss_;
  const LossRules* rules_;
  LossParameters parameters_;
};

}  // namespace mercer

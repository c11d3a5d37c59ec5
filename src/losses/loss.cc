#include "losses/loss.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "compute/alternatives.h"

namespace mercer {

double DualTerm::gain(double t) const {
  const double quadratic = offset + t * target - epsilon * std::abs(t) - curvature * t * t;
  return curve == nullptr ? quadratic : quadratic + curve->value(std::abs(t));
}

Response DualTerm::response(double u, double anchor, double softness) const {
  if (curve != nullptr) {
    const double s = curve->peak(target * u);
    return {target * s, 1 / curve->bend(s)};
  }
  if (lower == upper) return {lower, 0};
  const double stiffness = curvature > 0 ? 2 * curvature : softness;
  const double pull = target - u + (curvature > 0 ? 0 : softness * anchor);
  if (std::abs(pull) < epsilon) return {0, 0};
  const double t = (pull - std::copysign(epsilon, pull)) / stiffness;
  return t <= lower   ? Response{lower, 0}
         : t >= upper ? Response{upper, 0}
                      : Response{t, 1 / stiffness};
}

LossFunction::LossFunction(const Loss& loss)
    : loss_(loss),
      rules_(std::visit([](const auto& one) { return &rules_of(one); }, loss)),
      parameters_(parameters(loss)) {}

Loss make_loss(std::string_view name, const LossParameters& parameters) {
  for (Loss loss : one_of_each(Loss{})) {
    if (mercer::name(loss) != name) continue;
    std::visit(
        [&](auto& one) {
          if constexpr (requires { one.epsilon; }) one.epsilon = parameters.epsilon;
          if constexpr (requires { one.tau; }) one.tau = parameters.tau;
        },
        loss);
    return loss;
  }
  throw std::invalid_argument(
      fmt::format("unknown loss '{}'; the losses are {}", name, fmt::join(loss_names(), ", ")));
}

std::vector<std::string_view> loss_names() {
  std::vector<std::string_view> names;
  for (const Loss& loss : one_of_each(Loss{})) names.push_back(name(loss));
  return names;
}

LossParameters parameters(const Loss& loss) {
  LossParameters result;
  std::visit(
      [&](const auto& one) {
        if constexpr (requires { one.epsilon; }) result.epsilon = one.epsilon;
        if constexpr (requires { one.tau; }) result.tau = one.tau;
      },
      loss);
  return result;
}

std::string_view name(const Loss& loss) { return LossFunction(loss).rules().name; }

bool is_classification(const Loss& loss) { return LossFunction(loss).rules().is_for_classes; }

}  // namespace mercer

#include <mercer/parameters.h>

#include "model/problem.h"

namespace mercer {
namespace {

template <class FindScale>
double gamma_by_rule(GammaRule rule, const Kernel& kernel, Index columns, FindScale find_scale) {
  if (!has_gamma(kernel)) return 1;
  if (rule == GammaRule::scale) return find_scale();
  if (rule == GammaRule::pairwise && std::holds_alternative<ChiSquared>(kernel)) return 1;
  return 1 / static_cast<double>(columns);
}

}  // namespace

std::optional<GammaRule> find_gamma_rule(std::string_view name) {
  if (name == "scale") return GammaRule::scale;
  if (name == "auto") return GammaRule::automatic;
  return {};
}

double choose_gamma(GammaRule rule, const MatrixView& x, const Kernel& kernel,
                    Communicator* communicator) {
  return gamma_by_rule(rule, kernel, x.columns(),
                       [&] { return scale_gamma(x, kernel, communicator); });
}

double choose_gamma(GammaRule rule, const EncodedData& data, const Kernel& kernel) {
  return gamma_by_rule(rule, kernel, data.x.columns(), [&] { return scale_gamma(data, kernel); });
}

Regularisation regularisation(const Problem& problem, Index rows, Index target) {
  const auto m = static_cast<double>(rows);
  const double c = cost_of(problem, rows, target);
  if (problem.lambda) return {*problem.lambda, c, *problem.lambda * m / 2};
  if (problem.alpha.empty()) return {1 / (c * m), c, 0.5 / c};
  const double alpha = problem.alpha.at(problem.alpha.size() > 1 ? target : 0);
  return {2 * alpha / m, c, alpha};
}

UsedParameters used_parameters(const Problem& problem) {
  // Asking whether a change shows keeps this right as kernels and losses are added.
  const auto in_kernel = [&](const KernelParameters& changed) {
    return with_parameters(problem.kernel, changed) != with_parameters(problem.kernel, {});
  };
  const auto in_loss = [&](const LossParameters& changed) {
    return make_loss(name(problem.loss), changed) != make_loss(name(problem.loss));
  };
  return {.gamma = has_gamma(problem.kernel),
          .coef0 = in_kernel({.coef0 = 1}),
          .degree = in_kernel({.degree = 2}),
          .epsilon = in_loss({.epsilon = 1}) && !problem.nu,
          .tau = in_loss({.tau = 0.25})};
}

Task task_of(const Problem& problem) {
  return problem.task.value_or(is_classification(problem) ? Task::classify : Task::regress);
}

Loss usual_loss(Task task) { return task == Task::regress ? Loss(EpsilonInsensitive{}) : Hinge{}; }

bool allows_intercept(const Loss& loss) { return !std::holds_alternative<LinearLoss>(loss); }

bool gives_probabilities(const Loss& loss) { return std::holds_alternative<Logistic>(loss); }

}  // namespace mercer

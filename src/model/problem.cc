#include "model/problem.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "kernels/kernels.h"
#include "losses/loss.h"

namespace mercer {
namespace {

void check_amount(std::string_view name, double value) {
  if (std::isfinite(value) && value >= 0) return;
  throw std::invalid_argument(fmt::format("{} must be finite and at least 0, not {}", name, value));
}

void check_loss(const Problem& problem) {
  const auto [epsilon, tau] = parameters(problem.loss);
  check_amount("epsilon", epsilon);
  if (!(tau > 0 && tau < 1)) {
    throw std::invalid_argument(fmt::format("tau must be above 0 and below 1, not {}", tau));
  }
  if (is_classification(problem.loss) && !is_classification(problem) &&
      problem.task != Task::one_class) {
    throw std::invalid_argument(
        fmt::format("the {} loss is for classes, not for regression", name(problem.loss)));
  }
  if (!std::holds_alternative<LinearLoss>(problem.loss)) return;
  if (problem.intercept) {
    throw std::invalid_argument("the linear loss is unbounded with an intercept: fit without one");
  }
  for (Index target = 0; target < std::max<Index>(1, std::ssize(problem.alpha)); ++target) {
    if (problem.radius || std::isfinite(cost_of(problem, 1, target))) continue;
    throw std::invalid_argument("the linear loss is unbounded with lambda = 0 and no radius");
  }
}

void check_ball(const Problem& problem) {
  if (!problem.radius) return;
  if (!(*problem.radius > 0 && *problem.radius < 1e150)) {
    throw std::invalid_argument(
        fmt::format("the radius must be finite and above 0, not {}", *problem.radius));
  }
  if (!is_semidefinite(problem.kernel)) {
    throw std::invalid_argument(fmt::format(
        "this {} kernel is not positive semi-definite, so there is no norm for a radius to bound",
        name(problem.kernel)));
  }
}

void check_nu(const Problem& problem, Index targets) {
  const bool is_one_class = problem.task == Task::one_class;
  if (!problem.nu) {
    if (is_one_class) throw std::invalid_argument("a one-class problem needs nu");
    return;
  }
  if (!(*problem.nu > 0 && *problem.nu <= 1)) {
    throw std::invalid_argument(
        fmt::format("nu must be above 0 and at most 1, not {}", *problem.nu));
  }
  const bool has_margin = is_one_class || is_classification(problem);
  const Loss wanted = has_margin ? Loss(Hinge{}) : Loss(EpsilonInsensitive{});
  if (problem.loss.index() != wanted.index()) {
    throw std::invalid_argument(fmt::format("nu needs the {} loss for this task, not the {} loss",
                                            name(wanted), name(problem.loss)));
  }
  if (!problem.intercept || problem.radius) {
    throw std::invalid_argument("nu needs an intercept and no radius");
  }
  if (has_margin && (problem.c || problem.lambda || !problem.alpha.empty())) {
    throw std::invalid_argument("nu takes the place of C and lambda here: give only nu");
  }
  if (is_one_class && targets != 1) throw std::invalid_argument("one class has one output");
  for (Index target = 0; target < targets; ++target) {
    if (std::isinf(cost_of(problem, 1, target))) throw std::invalid_argument("nu needs a finite C");
  }
}

}  // namespace

bool is_classification(const Problem& problem) {
  return problem.task ? problem.task == Task::classify : is_classification(problem.loss);
}

void check_problem(const Problem& problem, Index targets) {
  check_kernel(problem.kernel);
  check_ball(problem);
  if ((problem.lambda ? 1 : 0) + (problem.c ? 1 : 0) + (problem.alpha.empty() ? 0 : 1) > 1) {
    throw std::invalid_argument("give only one of lambda, C and alpha: each determines the others");
  }
  if (problem.lambda) check_amount("lambda", *problem.lambda);
  if (problem.c && !(*problem.c > 0 && std::isfinite(1 / *problem.c))) {
    throw std::invalid_argument(fmt::format("C must be above 0, not {}", *problem.c));
  }
  for (const double alpha : problem.alpha) check_amount("alpha", alpha);
  if (problem.alpha.size() > 1 && std::ssize(problem.alpha) != targets) {
    throw std::invalid_argument(fmt::format("alpha has {} values, but the number of targets is {}",
                                            problem.alpha.size(), targets));
  }
  check_loss(problem);
  check_nu(problem, targets);
  if (!is_semidefinite(problem.kernel) && !std::holds_alternative<Squared>(problem.loss) &&
      std::isinf(cost_of(problem, 1, 0))) {
    throw std::invalid_argument(
        fmt::format("C must be finite with this {} kernel, which is not positive semi-definite",
                    name(problem.kernel)));
  }
  if (!problem.class_weights.empty() && !is_classification(problem)) {
    throw std::invalid_argument(fmt::format(
        "class weights need classes, but the {} loss is for regression", name(problem.loss)));
  }
  for (const auto& [label, weight] : problem.class_weights) {
    check_amount(fmt::format("the weight of class {}", label), weight);
  }
}

double cost_of(const Problem& problem, Index rows, Index target) {
  // Taking magnitudes keeps −0 from becoming −∞.
  if (problem.c) return *problem.c;
  if (problem.lambda) return 1 / std::abs(*problem.lambda * static_cast<double>(rows));
  if (!problem.alpha.empty()) {
    return 1 / std::abs(2 * problem.alpha[problem.alpha.size() > 1 ? target : 0]);
  }
  if (problem.radius) return infinity;
  return std::holds_alternative<Squared>(problem.loss) ? 0.5 : 1;
}

}  // namespace mercer

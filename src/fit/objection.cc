// Which problems each method can serve.
#include <fmt/core.h>
#include <mercer/fit.h>

#include "gram/fourier.h"
#include "kernels/kernels.h"

namespace mercer {

std::optional<std::string> objection(Method method, const Problem& problem) {
  using enum Method;
  const Kernel& kernel = problem.kernel;
  if ((method == features || method == doubly_stochastic) && !has_fourier_features(kernel)) {
    return fmt::format(
        "random features need a shift-invariant kernel (rbf, laplacian or matern), not {}; exact, "
        "subsample, nystrom, cells and average can serve it",
        name(kernel));
  }
  if (problem.nu && method != automatic && method != exact && method != subsample) {
    return fmt::format("{} does not serve the nu forms; exact and subsample can", name(method));
  }
  const bool is_online = method == budget_perceptron || method == forgetron;
  if ((is_online || method == batch_perceptron) && !std::holds_alternative<Hinge>(problem.loss)) {
    return fmt::format(
        "{} classifies under the hinge loss, not the {} loss; early_stopping, cur and "
        "doubly_stochastic take any",
        name(method), name(problem.loss));
  }
  if (is_online && problem.radius) {
    return fmt::format("{} does not keep to a radius; batch_perceptron does", name(method));
  }
  if ((method == batch_perceptron || method == cur || method == early_stopping) &&
      !is_semidefinite(kernel)) {
    return fmt::format(
        "{} needs a positive semi-definite kernel, which this {} kernel is not; exact and "
        "subsample can serve it",
        name(method), name(kernel));
  }
  return std::nullopt;
}

}  // namespace mercer

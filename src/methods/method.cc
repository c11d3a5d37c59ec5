#include "methods/method.h"

#include <fmt/core.h>
#include <mercer/fit.h>

#include <array>

#include "methods/constant.h"
#include "methods/learners/learners.h"

namespace mercer {

extern const MethodSpec exact_method, subsample_method, nystrom_method, features_method,
    cells_method, average_method, perceptron_method, batch_perceptron_method,
    doubly_stochastic_method, cur_method, early_stopping_method;

const MethodSpec& spec_of(Method method) {
  // In the order of the enumerators. `auto` serves and needs what a sub-sample does.
  static constexpr std::array table{&subsample_method,         &exact_method,
                                    &subsample_method,         &nystrom_method,
                                    &features_method,          &cells_method,
                                    &average_method,           &perceptron_method,
                                    &perceptron_method,        &batch_perceptron_method,
                                    &doubly_stochastic_method, &cur_method,
                                    &early_stopping_method};
  static_assert(table.size() == method_names.size());
  return *table.at(static_cast<std::size_t>(method));
}

std::optional<std::string> objection(Method method, const Problem& problem) {
  const MethodSpec& spec = spec_of(method);
  if (problem.nu && !spec.serves_nu) {
    return fmt::format("{} does not serve the nu forms; exact and subsample can", name(method));
  }
  return spec.objection != nullptr ? spec.objection(method, problem) : std::nullopt;
}

Fitted fit_resident(Method method, const FitContext& context, const Sizes& sizes) {
  const MethodSpec& spec = spec_of(method);
  try {
    return spec.learn != nullptr ? fit_learner(context, spec) : spec.fit(context, sizes);
  } catch (const Interrupted& interruption) {
    return fit_constant(context, method, interruption.reason);
  }
}

Fitted fit_resident(Method method, const FitContext& context) {
  return fit_resident(method, context,
                      spec_of(method).size(context.footprint, context.left(), context.options));
}

/// The exact SVM on covtype computes 1.1·10⁹ entries of 4.4 cycles a second, on two threads.
double entry_seconds(const Facts& facts) {
  constexpr double cycles_per_second = 2.4e9;
  return std::max(facts.cycles_per_entry / cycles_per_second, facts.seconds_per_entry.value_or(0));
}

}  // namespace mercer

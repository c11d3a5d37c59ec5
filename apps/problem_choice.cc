#include "problem_choice.h"

#include <fmt/core.h>

namespace mercer::cli {
namespace {

void warn_of_idle_flags(const ProblemRequest& arguments, const Problem& problem, Console& console) {
  const auto check = [&](bool idle, std::string_view flag, std::string_view owner) {
    if (idle) console.warn(fmt::format("{} has no effect with {}.", flag, owner));
  };
  const UsedParameters used = used_parameters(problem);
  const std::string kernel = fmt::format("the {} kernel", name(problem.kernel));
  const std::string loss = problem.nu ? "--nu" : fmt::format("the {} loss", name(problem.loss));
  check(arguments.gamma && !used.gamma, "--gamma", kernel);
  check(arguments.coef0 && !used.coef0, "--coef0", kernel);
  check(arguments.degree && !used.degree, "--degree", kernel);
  check(arguments.epsilon && !used.epsilon, "--epsilon", loss);
  check(arguments.tau && !used.tau, "--tau", loss);
}

void check_nu_flags(const ProblemRequest& arguments, std::optional<Task> task) {
  const bool is_one_class = task == Task::one_class;
  if (!arguments.nu && !is_one_class) return;
  const auto exclude = [&](bool is_given, std::string_view flag) {
    if (!is_given) return;
    throw UsageError(
        fmt::format("{} does not go with {}", flag, is_one_class ? "--task one-class" : "--nu"));
  };
  exclude(arguments.radius.has_value(), "--radius");
  exclude(!arguments.intercept, "--no-intercept");
  exclude(is_one_class && arguments.weighs_classes(), "--class-weight");
  if (!task) return;
  const Loss own = usual_loss(*task);
  const Loss loss = named_loss(arguments).value_or(own);
  exclude(loss != own, fmt::format("for this task, the {} loss", name(loss)));
  exclude(task != Task::regress && (arguments.c || arguments.lambda),
          "except in regression, a value of C or lambda");
}

}  // namespace

void check_has_objective(const Model& model, std::string_view purpose) {
  if (model.problem().task != Task::transform) return;
  throw std::invalid_argument(
      fmt::format("the model is a transformer, so it has no objective {}", purpose));
}

void check_flags(const ProblemRequest& arguments, std::optional<Task> task) {
  const std::optional<Loss> loss = named_loss(arguments);
  if (arguments.alpha && loss != Loss(Squared{})) {
    throw UsageError("--alpha is for --loss squared; with another loss give -C or --lambda");
  }
  check_nu_flags(arguments, task);
  if (task != Task::regress) return;
  if (loss && is_classification(*loss)) {
    throw UsageError(
        fmt::format("--loss {} is for classification, and the task is regression", name(*loss)));
  }
  if (arguments.weighs_classes()) {
    throw UsageError("--class-weight is for classification, and the task is regression");
  }
}

Problem choose_problem(const ProblemRequest& arguments, const EncodedDataset& training,
                       const Problem* earlier, Console& console) {
  check_nu_flags(arguments, training.task);
  Problem problem = pose_problem(arguments, training, earlier);
  if (problem.intercept && !allows_intercept(problem.loss)) {
    throw UsageError(fmt::format("--loss {} has no minimum with an intercept; add --no-intercept",
                                 name(problem.loss)));
  }
  warn_of_idle_flags(arguments, problem, console);
  return problem;
}

Problem complete_problem(const ProblemRequest& arguments, SvmType type, Problem known,
                         const EncodedDataset& training) {
  const bool is_c_svc = type == SvmType::c_svc, has_epsilon = type == SvmType::epsilon_svr;
  const auto check = [&](bool is_needed, bool is_given, std::string_view flag) {
    if (is_needed == is_given) return;
    throw UsageError(is_needed ? fmt::format("a LIBSVM model does not record its objective: for "
                                             "this {}, give the {} that it was trained with",
                                             name(type), flag)
                               : fmt::format("LIBSVM's {} has no {}", name(type), flag));
  };
  check(is_c_svc || task_of(known) == Task::regress, arguments.c.has_value(), "-C");
  check(!is_c_svc && !has_epsilon, arguments.nu.has_value(), "--nu");
  check(has_epsilon, arguments.epsilon.has_value(), "--epsilon");
  if (!is_c_svc) check(false, arguments.weighs_classes(), "--class-weight");
  known.c = arguments.c;
  known.nu = arguments.nu;
  if (arguments.epsilon) known.loss = EpsilonInsensitive{*arguments.epsilon};
  known.class_weights = pose_problem(arguments, training, &known).class_weights;
  return known;
}

}  // namespace mercer::cli

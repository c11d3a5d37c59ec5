#include "problem_choice.h"

#include <fmt/core.h>

#include "io/numbers.h"

namespace mercer::cli {
namespace {

Kernel choose_kernel(const ProblemArguments& arguments, const EncodedData& data,
                     const Problem* earlier) {
  const Kernel usual = earlier != nullptr ? earlier->kernel : Gaussian{};
  const Kernel kind = arguments.kernel ? make_kernel(*arguments.kernel) : usual;
  const bool inherits = earlier != nullptr && name(kind) == name(usual);
  KernelParameters values = parameters(inherits ? usual : kind);
  values.coef0 = arguments.coef0.value_or(values.coef0);
  if (arguments.degree) values.degree = *arguments.degree;
  if (arguments.gamma || !inherits) {
    const std::string gamma = arguments.gamma.value_or("scale");
    values.gamma =
        gamma == "scale"
            ? scale_gamma(data, kind)
            : io::parse_number(gamma).value_or(1 / static_cast<double>(data.x.columns()));
  }
  return make_kernel(name(kind), values);
}

Loss choose_loss(const ProblemArguments& arguments, Task task, const Problem* earlier) {
  const Loss usual = earlier != nullptr      ? earlier->loss
                     : task == Task::regress ? Loss(EpsilonInsensitive{})
                                             : Loss(Hinge{});
  LossParameters values = parameters(usual);
  values.epsilon = arguments.epsilon.value_or(values.epsilon);
  values.tau = arguments.tau.value_or(values.tau);
  return make_loss(name(named_loss(arguments).value_or(usual)), values);
}

/// An earlier ν gives way to a flag for what it stands in place of.
std::optional<double> choose_nu(const ProblemArguments& arguments, Task task,
                                const Problem* earlier) {
  if (arguments.nu) return arguments.nu;
  const bool is_replaced = arguments.radius || named_loss(arguments) ||
                           (task != Task::regress && (arguments.c || arguments.lambda));
  const auto kept = earlier != nullptr && !is_replaced ? earlier->nu : std::nullopt;
  if (task != Task::one_class) return kept;
  return earlier != nullptr ? earlier->nu.value_or(0.5) : 0.5;
}

/// The penalty and the ball are one choice: a flag for either replaces both defaults.
void choose_regularisation(const ProblemArguments& arguments, const Problem* earlier,
                           Problem& problem) {
  if (arguments.c || arguments.lambda || arguments.alpha || arguments.radius) {
    problem.c = arguments.c;
    problem.lambda = arguments.lambda;
    if (arguments.alpha) problem.alpha = {*arguments.alpha};
    problem.radius = arguments.radius;
  } else if (earlier != nullptr &&
             (earlier->c || earlier->lambda || !earlier->alpha.empty() || earlier->radius)) {
    problem.c = earlier->c;
    problem.lambda = earlier->lambda;
    problem.alpha = earlier->alpha;
    problem.radius = earlier->radius;
  } else if (std::holds_alternative<Squared>(problem.loss)) {
    problem.alpha = {1};
  } else {
    problem.c = 1;
  }
}

std::map<double, double> choose_class_weights(const ProblemArguments& arguments,
                                              const EncodedDataset& training,
                                              const Problem* earlier) {
  if (earlier != nullptr && !arguments.weighs_classes()) return earlier->class_weights;
  std::map<double, double> weights;
  if (arguments.balanced) weights = balanced_class_weights(training.data);
  for (const auto& [label, weight] : arguments.class_weights) {
    weights.try_emplace(encode_label(training, label), 1).first->second *= weight;
  }
  return weights;
}

void warn_of_idle_flags(const ProblemArguments& arguments, const Problem& problem,
                        Console& console) {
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

void check_nu_flags(const ProblemArguments& arguments, std::optional<Task> task) {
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
  const Loss own = task == Task::regress ? Loss(EpsilonInsensitive{}) : Loss(Hinge{});
  const Loss loss = named_loss(arguments).value_or(own);
  exclude(loss != own, fmt::format("for this task, the {} loss", name(loss)));
  exclude(task != Task::regress && (arguments.c || arguments.lambda),
          "except in regression, a value of C or lambda");
}

}  // namespace

Task task_of(const Problem& problem) {
  return problem.task.value_or(is_classification(problem) ? Task::classify : Task::regress);
}

void check_has_objective(const Model& model, std::string_view purpose) {
  if (model.problem().task != Task::transform) return;
  throw std::invalid_argument(
      fmt::format("the model makes features, so it has no objective {}", purpose));
}

std::optional<Loss> named_loss(const ProblemArguments& arguments) {
  if (arguments.loss) return make_loss(*arguments.loss);
  if (arguments.alpha) return Squared{};
  if (arguments.tau) return Quantile{};
  if (arguments.epsilon) return EpsilonInsensitive{};
  return {};
}

void check_flags(const ProblemArguments& arguments, std::optional<Task> task) {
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

Problem choose_problem(const ProblemArguments& arguments, const EncodedDataset& training,
                       const Problem* earlier, Console& console) {
  check_nu_flags(arguments, training.task);
  Problem problem{.kernel = choose_kernel(arguments, training.data, earlier),
                  .loss = choose_loss(arguments, training.task, earlier),
                  .intercept = arguments.intercept && (earlier == nullptr || earlier->intercept),
                  .class_weights = choose_class_weights(arguments, training, earlier),
                  .nu = choose_nu(arguments, training.task, earlier)};
  if (!problem.nu || training.task == Task::regress)
    choose_regularisation(arguments, earlier, problem);
  if (training.task == Task::one_class) problem.task = Task::one_class;
  if (training.task == Task::classify && !is_classification(problem.loss)) {
    problem.task = Task::classify;
  }
  if (std::holds_alternative<LinearLoss>(problem.loss) && problem.intercept) {
    throw UsageError("--loss linear has no minimum with an intercept; add --no-intercept");
  }
  warn_of_idle_flags(arguments, problem, console);
  return problem;
}

Problem complete_problem(const ProblemArguments& arguments, SvmType type, Problem known,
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
  known.class_weights = choose_class_weights(arguments, training, nullptr);
  return known;
}

UsedParameters used_parameters(const Problem& problem) {
  // Asking the library whether a change shows keeps this right as kernels and losses are added.
  const auto in_kernel = [&](const KernelParameters& changed) {
    return make_kernel(name(problem.kernel), changed) != make_kernel(name(problem.kernel));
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

}  // namespace mercer::cli

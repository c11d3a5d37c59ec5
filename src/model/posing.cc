// From a request to a Problem.
#include <mercer/posing.h>
#include <stdexcept>

namespace mercer {
namespace {
namespace posing {

Kernel choose_kernel(const ProblemRequest& request, const EncodedData& data,
                     const Problem* earlier) {
  const Kernel usual = earlier != nullptr ? earlier->kernel : Gaussian{};
  const Kernel kind = request.kernel ? make_kernel(*request.kernel) : usual;
  const bool inherits = earlier != nullptr && name(kind) == name(usual);
  KernelParameters values = parameters(inherits ? usual : kind);
  values.coef0 = request.coef0.value_or(values.coef0);
  values.degree = request.degree.value_or(values.degree);
  if (request.gamma || !inherits) {
    const auto gamma = request.gamma.value_or(GammaRule::scale);
    const auto* rule = std::get_if<GammaRule>(&gamma);
    values.gamma = rule != nullptr ? choose_gamma(*rule, data, kind) : std::get<double>(gamma);
  }
  Kernel kernel = with_parameters(inherits ? usual : kind, values);
  auto* spectrum = std::get_if<Spectrum>(&kernel);
  auto* gapped = std::get_if<GappedKmer>(&kernel);
  if (gapped == nullptr && (request.informative || request.mismatches || request.one_strand ||
                            (spectrum == nullptr && request.word_length))) {
    throw std::invalid_argument(
        "--informative, --mismatches and --one-strand are for the gapped-kmer kernel, and "
        "--word-length for spectrum too");
  }
  if (spectrum != nullptr) spectrum->length = request.word_length.value_or(spectrum->length);
  if (gapped != nullptr) {
    *gapped = {request.word_length.value_or(gapped->length),
               request.informative.value_or(gapped->informative),
               request.mismatches ? request.mismatches : gapped->mismatches,
               gapped->reverse_complement && !request.one_strand};
  }
  return kernel;
}

Loss choose_loss(const ProblemRequest& request, Task task, const Problem* earlier) {
  const Loss usual = earlier != nullptr ? earlier->loss : usual_loss(task);
  LossParameters values = parameters(usual);
  values.epsilon = request.epsilon.value_or(values.epsilon);
  values.tau = request.tau.value_or(values.tau);
  return make_loss(name(named_loss(request).value_or(usual)), values);
}

/// An earlier ν gives way to a request for what it stands in place of.
std::optional<double> choose_nu(const ProblemRequest& request, Task task, const Problem* earlier) {
  if (request.nu) return request.nu;
  const bool is_replaced = request.radius || named_loss(request) ||
                           (task != Task::regress && (request.c || request.lambda));
  const auto kept = earlier != nullptr && !is_replaced ? earlier->nu : std::nullopt;
  if (task != Task::one_class) return kept;
  return earlier != nullptr ? earlier->nu.value_or(0.5) : 0.5;
}

/// The penalty and the ball are one choice: a request for either replaces both defaults.
void choose_regularisation(const ProblemRequest& request, const Problem* earlier,
                           Problem& problem) {
  if (request.c || request.lambda || request.alpha || request.radius) {
    problem.c = request.c;
    problem.lambda = request.lambda;
    if (request.alpha) problem.alpha = {*request.alpha};
    problem.radius = request.radius;
  } else if (earlier != nullptr &&
             (earlier->c || earlier->lambda || !earlier->alpha.empty() || earlier->radius)) {
    problem.c = earlier->c;
    problem.lambda = earlier->lambda;
    problem.alpha = earlier->alpha;
    problem.radius = earlier->radius;
  } else if (std::holds_alternative<Squared>(problem.loss)) {
    problem.alpha = {regularisation(problem, 1).alpha};
  } else {
    problem.c = regularisation(problem, 1).c;
  }
}

std::map<double, double> choose_class_weights(const ProblemRequest& request,
                                              const EncodedDataset& training,
                                              const Problem* earlier) {
  if (earlier != nullptr && !request.weighs_classes()) return earlier->class_weights;
  std::map<double, double> weights;
  if (request.balanced) weights = balanced_class_weights(training.data);
  for (const auto& [label, weight] : request.class_weights) {
    weights.try_emplace(encode_label(training, label), 1).first->second *= weight;
  }
  return weights;
}

}  // namespace posing
}  // namespace

std::optional<Loss> named_loss(const ProblemRequest& request) {
  if (request.loss) return make_loss(*request.loss);
  if (request.alpha) return Squared{};
  if (request.tau) return Quantile{};
  if (request.epsilon) return EpsilonInsensitive{};
  return {};
}

Problem pose_problem(const ProblemRequest& request, const EncodedDataset& training,
                     const Problem* earlier) {
  Problem problem{.kernel = posing::choose_kernel(request, training.data, earlier),
                  .loss = posing::choose_loss(request, training.task, earlier),
                  .intercept = request.intercept && (earlier == nullptr || earlier->intercept),
                  .class_weights = posing::choose_class_weights(request, training, earlier),
                  .nu = posing::choose_nu(request, training.task, earlier)};
  if (!problem.nu || training.task == Task::regress)
    posing::choose_regularisation(request, earlier, problem);
  if (training.task == Task::one_class) problem.task = Task::one_class;
  if (training.task == Task::classify && !is_classification(problem.loss)) {
    problem.task = Task::classify;
  }
  return problem;
}

}  // namespace mercer

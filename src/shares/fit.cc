// The library's `fit`. It runs on the rows as they are if one process has them and the memory for
// them, and otherwise as a Job.
#include <fmt/core.h>
#include <mercer/errors.h>
#include <mercer/fit.h>

#include "compute/buffer.h"
#include "compute/parallel.h"
#include "io/text.h"
#include "kernels/kernels.h"
#include "methods/calibrator.h"
#include "methods/features.h"
#include "methods/landmarks.h"
#include "methods/learners/learners.h"
#include "shares/agreement.h"
#include "shares/checkpoint.h"
#include "shares/methods.h"

namespace mercer::shares {
namespace {

/// Whether the method is Nyström's or random features, as far as the request settles that.
bool wants_design(const TrainingData& data, const Limits& limits, const Options& options) {
  if (has_landmarks(options.landmarks) || options.method == Method::features) return true;
  if (!has_limit(limits) || data.is_closed_form()) return false;
  if (options.method == Method::nystrom) return true;
  return options.method == Method::automatic && !data.problem().nu &&
         is_semidefinite(data.problem().kernel) &&
         (options.landmarks.rule != LandmarkRule::automatic || options.certified ||
          limits.rank.value_or(data.total_weighted()) < data.total_weighted());
}

/// No number of random features is exact, so they need a limit.
Limits with_default_rank(Limits limits, Method method) {
  if (method == Method::features && !has_limit(limits)) limits.rank = default_random_features;
  return limits;
}

/// What the request asks for that a job cannot give, if anything.
const char* beyond_a_job(const TrainingData& data, const Limits& limits, const Options& options) {
  if (!has_formula(data.problem().kernel)) return "a precomputed or custom kernel";
  if (options.probabilities) return "probabilities";
  if (options.start != nullptr || options.memo != nullptr) return "going on from an earlier fit";
  if (is_learner(options.method)) return "the learners from the literature";
  if (options.certified && has_limit(limits) && options.method != Method::exact &&
      !wants_design(data, limits, options)) {
    return "a certified fit by any method but exact and nystrom";
  }
  return nullptr;
}

/// Whether a process alone should not keep what the methods do for each row.
bool needs_streaming(const TrainingData& data, const Limits& limits, const Options& options) {
  // Fewer rows are better sub-sampled, under a limit so tight, than put in scratch files.
  constexpr Index many_rows = 1 << 17;
  if (!has_limit(limits) || data.rows() < many_rows || options.method == Method::exact)
    return false;
  const Index state_per_row = 1000 + (data.is_ridge() ? 192 : 16) * (data.outputs_per_row() - 1);
  // The solvers' own state for so many rows would leave nothing of the default memory.
  if (!limits.memory_bytes) return state_per_row * data.rows() > default_memory();
  const Index for_rows = wants_design(data, limits, options) ? state_per_row * data.rows()
                         : options.method == Method::subsample
                             ? 200 * data.rows()
                             : 200 * data.rows() + matrix_bytes(data.x());
  return for_rows > *limits.memory_bytes;
}

bool needs_job(const TrainingData& data, const Limits& limits, const Options& options) {
  const char* obstacle = beyond_a_job(data, limits, options);
  if (!data.comm().is_alone()) {
    if (obstacle == nullptr) return true;
    throw std::invalid_argument(
        fmt::format("several ranks cannot serve {}; one process can", obstacle));
  }
  // One rank then chooses the landmarks that several would.
  const bool is_one_rank = options.communicator != nullptr && wants_design(data, limits, options);
  return obstacle == nullptr && (is_one_rank || needs_streaming(data, limits, options));
}

ModelParts explained(const char* reason, const Job& job, ModelParts parts) {
  if (job.options.method == Method::automatic && has_limit(job.limits))
    parts.report.reason = reason;
  return parts;
}

ModelParts run(const Job& job) {
  const Method method = job.options.method;
  if (job.memory < job.least_memory()) {
    throw MemoryLimitError(
        fmt::format("a memory limit of {} bytes is too small: a fit on these rows needs at least "
                    "{} bytes ({}M)",
                    job.memory, job.least_memory(), ceil_div(job.least_memory(), 1 << 20)));
  }
  check_landmarks(job.options.landmarks, job.data);
  if (wants_design(job.data, job.limits, job.options)) {
    return explained("Chose nystrom, as it lets all the rows shape a model of bounded rank.", job,
                     fit_design(job, method == Method::features ? method : Method::nystrom));
  }
  if (method == Method::exact || !has_limit(job.limits) ||
      (!job.comm.is_alone() && !job.limits.seconds && allows_exact(job))) {
    return explained("Chose exact, as the limits allow it.", job, fit_exactly(job));
  }
  if (method == Method::cells || method == Method::average) {
    if (!reaches_all_rows(job)) return fit_on_sample(job, method);
    return method == Method::cells ? fit_regions(job) : fit_mean(job);
  }
  if (method == Method::automatic && !job.data.problem().nu && !job.data.is_closed_form() &&
      reaches_all_rows(job)) {
    return fit_better_of_two(job);
  }
  return explained("Chose subsample, as no other method suits the problem and the limits.", job,
                   fit_on_sample(job, Method::subsample));
}

ModelParts fit_rows(const TrainingData& data, const Limits& given, const Options& options,
                    Meter& meter) {
  const Limits limits = with_default_rank(given, options.method);
  check_same_call(data, limits, options);
  const bool is_job = needs_job(data, limits, options);
  const Journal journal = open_checkpoint(data, options);
  ModelParts parts;
  if (is_job) {
    parts = run({data, limits, options, meter, journal});
  } else {
    const auto work = [&](const FitContext& context) { parts = fit_within(context); };
    with_context(TrainingSet(data), limits, options, meter, work, journal);
  }
  remark_on_checkpoint(journal, data.comm(), parts.report);
  return parts;
}

/// The logistic loss fits the log-odds of each pair, so its model needs no calibration.
void add_own_probabilities(ModelParts& parts) {
  Calibration& calibration = parts.calibration;
  if (!std::holds_alternative<Logistic>(parts.problem.loss) || !calibration.slopes.empty()) return;
  calibration.slopes.assign(parts.intercepts.size(), -1);
  calibration.offsets.assign(parts.intercepts.size(), 0);
}

}  // namespace
}  // namespace mercer::shares

namespace mercer {

FitResult fit(const MatrixView& x, const Targets& y, const Problem& problem, const Limits& limits,
              const Options& options) {
  const Comm comm(options.communicator);
  std::optional<Model> model;
  const auto work = [&] {
    Meter meter(limits, {options.threads, options.cancel, options.progress});
    const TrainingData data(x, y, problem, {}, comm);
    check_request(problem, limits, options);
    ModelParts parts = shares::fit_rows(data, limits, options, meter);
    shares::add_own_probabilities(parts);
    Report& report = parts.report;
    explain_outcome(data, options, report);
    report.kernel_evaluations = comm.sum(meter.spent());
    report.seconds = comm.most(meter.seconds());
    if (!comm.is_alone()) report.notes.push_back(shares::describe_traffic(comm));
    rule_out_weightless_classes(data, parts.calibration);
    model.emplace(std::move(parts));
  };
  comm.together([&] { with_threads(options.threads, work); });
  return {*model, model->parts().report};
}

}  // namespace mercer

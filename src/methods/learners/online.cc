// The two ways to the Perceptrons: one shuffled pass within `fit`, and a stream of batches.
#include <fmt/core.h>
#include <mercer/errors.h>
#include <mercer/fit.h>
#include <mercer/online.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "compute/parallel.h"
#include "compute/random.h"
#include "data/row_algebra.h"
#include "methods/learners/learners.h"
#include "methods/learners/perceptrons.h"
#include "model/problem.h"
#include "report/wording.h"

namespace mercer {
namespace {

constexpr Index any_rank = std::numeric_limits<Index>::max();
/// The rows that are made ready for the kernel at once.
constexpr Index usual_stretch = 4096;

/// Row i of the set is row `first` + i of x.
void pass_over(Perceptrons& perceptrons, const TrainingSet& set, Indices rows, const MatrixView& x,
               Index first, Index stretch, Meter& meter) {
  // No entry is wanted twice, so this oracle has no room to remember any.
  const Oracle oracle(x, set.problem().kernel, 0);
  const Index count = std::ssize(rows);
  meter.set_stage("learning");
  for (Index done = 0; done < count; done += stretch) {
    perceptrons.learn(set, rows.subspan(done, std::min(stretch, count - done)), oracle, first,
                      meter);
    meter.set_progress(static_cast<double>(done + stretch) / static_cast<double>(count));
  }
}

void check_stream(const ModelParts& parts, const OnlineOptions& options) {
  if (const auto why = objection(parts.report.method, parts.problem)) {
    throw std::invalid_argument(*why);
  }
  if (std::holds_alternative<Precomputed>(parts.problem.kernel)) {
    throw std::invalid_argument(
        "a precomputed kernel has no entries for rows that are yet to come, so it cannot serve "
        "partial_fit; a function of your own can");
  }
  if (options.rank && *options.rank < 1) {
    throw std::invalid_argument(fmt::format("the rank must be at least 1, not {}", *options.rank));
  }
}

Fitted fit_perceptrons(const FitContext& context) {
  const TrainingSet& set = context.set;
  const Footprint& footprint = context.footprint;
  // Half of these rows are the kept ones, and half the stretch at hand.
  const Index room = largest(context.all_rows(),
                             [&](Index n) { return footprint.least(2 * n) <= footprint.limit(); });
  Ceiling rank{context.limits.rank.value_or(any_rank), StopReason::rank};
  if (room < context.all_rows()) rank.cap(room, StopReason::memory_limit);
  if (rank.size == 0 || room == 0) throw Interrupted(rank.limit);

  std::vector<Index> order = set.weighted_rows();
  Random(context.options.seed).shuffle(order);
  order.resize(std::min(context.all_rows(), context.options.max_iterations.value_or(any_rank)));
  Fitted parts{set.blank_model()};
  parts.report.method = context.options.method;
  Perceptrons perceptrons(parts, rank.size, context.options.seed);
  std::optional<StopReason> stop;
  try {
    pass_over(perceptrons, set, order, set.x(), 0, std::min(room, usual_stretch), context.meter);
  } catch (const Interrupted& interruption) {
    if (perceptrons.rows_seen() < context.least_rows()) throw;
    stop = interruption.reason;
  }
  perceptrons.write(parts);
  parts.support_vectors = set.vectors(parts.support);
  StopReason& reason = parts.report.stop_reason;
  reason = stop.value_or(reason == StopReason::rank ? rank.limit : reason);
  return parts;
}

}  // namespace

extern constexpr MethodSpec perceptron_method{
    .objection = [](Method method, const Problem& problem) -> std::optional<std::string> {
      if (auto why = needs_hinge(method, problem); why || !problem.radius) return why;
      return fmt::format("{} does not keep to a radius; batch_perceptron does", name(method));
    },
    .least_bytes = least_for_learner,
    .learn = fit_perceptrons};

OnlineLearner::OnlineLearner(Method method, Problem problem, std::vector<double> classes,
                             const OnlineOptions& options)
    : options_(options) {
  if (method != Method::budget_perceptron && method != Method::forgetron) {
    throw std::invalid_argument(
        fmt::format("{} does not take rows a batch at a time; budget_perceptron and forgetron do",
                    name(method)));
  }
  if (!std::ranges::all_of(classes, [](double label) { return std::isfinite(label); })) {
    throw std::invalid_argument("the classes contain NaN or infinity");
  }
  std::ranges::sort(classes);
  classes.erase(std::unique(classes.begin(), classes.end()), classes.end());
  if (classes.size() < 2 || std::ssize(classes) > max_classes) {
    throw std::invalid_argument(fmt::format("a classifier needs from 2 to {} classes, not {}",
                                            max_classes, classes.size()));
  }
  for (const auto& [label, weight] : problem.class_weights) {
    if (std::ranges::binary_search(classes, label)) continue;
    throw std::invalid_argument(
        fmt::format("there is a weight for class {}, which is not among the classes", label));
  }
  parts_.problem = std::move(problem);
  parts_.classes = std::move(classes);
  parts_.report.method = method;
  check_stream(parts_, options);
  check_problem(parts_.problem, 1);
}

OnlineLearner::OnlineLearner(const Model& model, const OnlineOptions& options)
    : parts_(model.parts()), options_(options) {
  const Perceptrons checked(parts_, any_rank, 0);
  check_stream(parts_, options);
}

void OnlineLearner::partial_fit(const MatrixView& x, const Targets& y, const Execution& execution) {
  const MatrixView& kept = parts_.support_vectors;
  const bool has_begun = parts_.training_rows > 0;
  if (has_begun && x.columns() != kept.columns()) {
    throw std::invalid_argument(
        fmt::format("X has {} features, but the earlier rows had {}", x.columns(), kept.columns()));
  }
  Meter meter({}, execution);
  ModelParts next = parts_;
  with_threads(execution.threads, [&] {
    const TrainingSet set(x, y, parts_.problem, parts_.classes);
    RowBuilder builder(has_begun ? kept : x);
    builder.append(kept, all_indices(kept.rows()));
    builder.append(x, all_indices(x.rows()));
    const Matrix both = std::move(builder).finish();
    Perceptrons perceptrons(parts_, options_.rank.value_or(any_rank), options_.seed);
    try {
      pass_over(perceptrons, set, set.weighted_rows(), both, kept.rows(), usual_stretch, meter);
    } catch (const Interrupted&) {
      throw Cancelled();
    }
    next.report = {.method = parts_.report.method};
    perceptrons.write(next);
    next.support_vectors = take_rows(both, next.support);
  });
  for (Index& row : next.support) {
    row = row < kept.rows() ? parts_.support[row] : parts_.training_rows + row - kept.rows();
  }
  next.training_rows += x.rows();
  next.calibration = {};
  next.report.kernel_evaluations = parts_.report.kernel_evaluations + meter.spent();
  next.report.seconds = parts_.report.seconds + meter.seconds();
  parts_ = worded({std::move(next)}, {});
}

Model OnlineLearner::model() const {
  if (parts_.training_rows == 0) throw std::logic_error("there is no model before the first batch");
  return Model(parts_);
}

}  // namespace mercer

// The library's `fit` and `certify`: check the request, plan and run it, and report.
#include <fmt/core.h>
#include <mercer/errors.h>
#include <mercer/fit.h>
#include <mercer/libsvm.h>

#include <cmath>

#include "compute/parallel.h"
#include "evaluate/calibrator.h"
#include "fit/agreement.h"
#include "fit/certify.h"
#include "fit/checkpoint.h"
#include "fit/fit.h"
#include "fit/plan.h"
#include "fit/request.h"
#include "fit/run.h"
#include "fit/spared.h"
#include "gram/given_entries.h"
#include "methods/method.h"
#include "model/model_checks.h"
#include "model/problem.h"
#include "report/wording.h"

namespace mercer {
namespace {

using Runner = std::function<Fitted(const Job&)>;

/// Adds the facts that only the whole fit has.
void conclude(const Job& job, Fitted& fitted) {
  const Comm& comm = job.comm();
  const Problem& problem = job.rows.problem();
  Report& report = fitted.report;
  Outcome& outcome = fitted.outcome;
  // An asymmetric matrix is one cause of a solver's trouble, and the test names it.
  if (report.lower_bound || is_trouble(report.stop_reason)) {
    test_kernel(job, fitted, job.options.certified);
  }
  qualify_bounds(job, report, outcome.gap);
  add_own_probabilities(fitted);
  rule_out_weightless_classes(job.rows, fitted.calibration);

  outcome.all_rows = job.facts.rows;
  // The other learners end at their last step by design.
  outcome.is_stuck = is_trouble(report.stop_reason) &&
                     (!is_learner(report.method) || report.method == Method::cur);
  outcome.has_infinite_c = !job.rows.is_ridge() && !problem.radius &&
                           std::isinf(cost_of(problem, job.rows.total_rows(), 0));
  outcome.started_afresh = job.options.start != nullptr && job.start == nullptr;
  outcome.checkpoint_records = job.journal ? comm.sum(job.journal.records_used()) : 0;
  report.kernel_evaluations = comm.sum(job.meter.spent());
  report.seconds = comm.most(job.meter.seconds());
  outcome.ranks = comm.size();
  outcome.collectives = comm.collectives();
  outcome.bytes_sent = comm.sum(comm.bytes_sent());
}

ModelParts fit_rows(const Rows& rows, const Limits& limits, const Options& options, Meter& meter,
                    const Runner& runner) {
  check_request(rows, limits, options);
  check_same_call(rows, limits, options);
  std::optional<Oracle> oracle;
  Job job{rows,   facts_of(rows, limits.memory_bytes, options.memo != nullptr),
          limits, options,
          meter,  oracle};
  job.facts.has_communicator = options.communicator != nullptr;
  if (options.start != nullptr && can_resume_from(options.start->parts(), rows)) {
    job.start = &options.start->parts();
    job.facts.start = job.start->report.method;
  }
  job.journal = open_checkpoint(rows, options);

  Fitted fitted = runner(job);
  conclude(job, fitted);
  ModelParts parts = worded(std::move(fitted), options);
  warn_of_checkpoint(job.journal, rows.comm(), parts.report);
  return parts;
}

Certified certify_rows(const Model& model, const Rows& rows, const Limits& limits, bool tightens,
                       Meter& meter) {
  Options options;
  rows.check_nu_is_feasible();
  check_same_call(rows, limits, options);
  Facts facts = facts_of(rows, limits.memory_bytes);
  KernelMemo memo;
  if (should_remember(facts, limits)) {
    options.memo = &memo;
    facts.has_memo = true;
  }
  std::optional<Oracle> oracle;
  Certified certified =
      certify({rows, facts, limits, options, meter, oracle}, model.parts(), tightens);
  if (meter.interruption()) throw Cancelled();
  certified.kernel_evaluations = rows.comm().sum(meter.spent());
  return certified;
}

/// Whether the model is one expansion of a Custom kernel, whose support vectors are those rows of x
/// that it says.
bool is_among(const ModelParts& model, const MatrixView& x) {
  if (!std::holds_alternative<Custom>(model.problem.kernel) ||
      x.columns() != model.support_vectors.columns())
    return false;
  for (Index j = 0; j < std::ssize(model.support); ++j) {
    const Index row = model.support[j];
    if (row < 0 || row >= x.rows() || !same_row(x, row, model.support_vectors, j)) return false;
  }
  return model.is_in_kernel_space();
}

/// A stored entry costs nothing, so a budget that covers all the others is no limit. `meter` then
/// gets the limits that remain, and the cost of finding that out.
Limits binding_limits(const Rows& rows, Limits limits, const Execution& execution,
                      std::optional<Meter>& meter) {
  const Kernel& kernel = rows.problem().kernel;
  Meter& first = meter.value();
  try {
    if (!limits.evaluations || !std::holds_alternative<Custom>(kernel) ||
        !GivenEntries(kernel, 1).can_complete(rows.x(), first))
      return limits;
  } catch (const Interrupted&) {  // The fit meets the same limit, and reports it.
    return limits;
  }
  const Index spent = first.spent();
  limits = {std::nullopt, limits.rank, first.seconds_left(), limits.memory_bytes};
  meter.emplace(limits, execution).count(spent);
  return limits;
}

Model fit_by(const Runner& runner, const MatrixView& x, const Targets& y, const Problem& problem,
             const Limits& limits, const Options& options) {
  const Comm comm(options.communicator);
  std::optional<Model> model;
  const auto work = [&] {
    const Execution execution{options.threads, options.cancel, options.progress};
    std::optional<Meter> meter(std::in_place, limits, execution);
    const Rows rows(x, y, problem, {}, comm);
    // Any other method sizes itself by its budget.
    const bool may_be_exact =
        (options.method == Method::automatic || options.method == Method::exact) &&
        options.landmarks.points.rows() == 0 &&
        (options.start == nullptr || is_among(options.start->parts(), x));
    const Limits binding = may_be_exact ? binding_limits(rows, limits, execution, meter) : limits;
    model.emplace(fit_rows(rows, binding, options, *meter, runner));
  };
  comm.together([&] { with_threads(options.threads, work); });
  return std::move(model.value());
}

}  // namespace

FitResult fit(const MatrixView& x, const Targets& y, const Problem& problem, const Limits& limits,
              const Options& options) {
  const Model model = fit_by(run, x, y, problem, limits, options);
  return {model, model.parts().report};
}

Model fit_validated(const MatrixView& x, const Targets& y, const Problem& problem,
                    const Limits& limits, const Options& options) {
  const auto sparing = [](const Job& job) {
    return fit_sparing_rows(job, {rows_to_validate(job.facts), 0.25});
  };
  return fit_by(sparing, x, y, problem, limits, options);
}

Model fit_cells(const MatrixView& x, const Targets& y, const Problem& problem, Index cell_rows,
                std::optional<Index> memory_bytes, const Options& options) {
  const auto in_cells = [&](const Job& job) {
    // Where the memory cannot hold the exact fit, it sets the cells' size and place itself.
    if (job.footprint().refuses(job.footprint().least(job.facts.rows))) return run(job);
    Fitted fitted;
    job.with_all_rows([&](const FitContext& context) {
      Sizes sizes = spec_of(Method::cells).size(context.footprint, job.limits, options);
      sizes.width.cap(cell_rows, StopReason::time_limit);
      fitted = fit_resident(Method::cells, context, sizes);
    });
    fitted.report.reason =
        "Using cells: with local models, the time grows only in proportion to the rows.";
    return fitted;
  };
  return fit_by(in_cells, x, y, problem, {.memory_bytes = memory_bytes}, options);
}

Certificate certify(const Model& model, const MatrixView& x, const Targets& y,
                    std::optional<Index> budget, const Execution& execution) {
  const Limits limits{.evaluations = budget, .memory_bytes = execution.memory_bytes};
  const Comm comm(execution.communicator);
  Certified certified{{}, {NoGap::unknown_problem}};
  const auto work = [&] {
    check_options(limits);
    if (imported_type(model)) return;
    if (!model.is_classifier() && !model.is_one_class() && y.columns != model.outputs()) {
      throw std::invalid_argument(
          fmt::format("y has {} column(s), but the model has {}", y.columns, model.outputs()));
    }
    check_rows_to_predict(model, x);
    std::optional<Meter> meter(std::in_place, limits, execution);
    const Rows rows(x, y, model.problem(), model.classes(), comm);
    const Limits binding =
        is_among(model.parts(), x) ? binding_limits(rows, limits, execution, meter) : limits;
    certified = certify_rows(model, rows, binding, budget.has_value(), *meter);
  };
  comm.together([&] { with_threads(execution.threads, work); });
  certified.notes = notes_on(certified.facts);
  if (model.parts().insight)
    certified.notes.emplace_back(
        "This certificate is for the kernel that was learned, and says nothing of other kernels.");
  return static_cast<const Certificate&>(certified);
}

}  // namespace mercer

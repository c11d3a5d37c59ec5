#include "fit/certify.h"

#include <algorithm>

#include "evaluate/claims.h"
#include "fit/lower_bound.h"
#include "fit/plan.h"
#include "methods/by_columns.h"
#include "methods/leader.h"

namespace mercer {
namespace {

/// Whether the memo has room for the model's entries, and for all that the budget could add to
/// them.
bool suits_memo(const FitContext& context, const Evaluation& evaluation) {
  const Index rows = context.all_rows();
  const Index most =
      context.meter.spent() + std::min(context.meter.evaluations_left().value_or(evaluation.cost()),
                                       Gram::triangle_cost(rows));
  return context.oracle.is_expensive() && evaluation.has_examples_as_support() &&
         16 * most <= context.footprint.for_oracle() &&
         context.footprint.can_retain(std::ssize(evaluation.model().support));
}

/// Empty if the budget is too small to evaluate the model, whose cost it then records.
std::optional<Measured> measure(const Job& job, const ModelParts& model, bool tightens,
                                Certified& certified) {
  std::optional<Measured> measured;
  const auto affords = [&](Index cost) {
    const bool is_enough = job.left().evaluations.value_or(cost) >= cost;
    if (!is_enough) certified.facts = {NoGap::too_expensive, cost};
    return is_enough;
  };
  const auto evaluates = [&](Evaluation& evaluation) {
    if (!affords(evaluation.cost())) return false;
    evaluation.run(job.meter, job.bytes_to_predict(model));
    return true;
  };
  const Certifying where = plan_certificate(job.facts, job.limits, tightens);
  if (where == Certifying::resident) {
    job.with_all_rows([&](const FitContext& context) {
      const Examples examples(context.set, {context.set.weighted_rows()});
      Evaluation evaluation(model, SolverRows(examples));
      if (suits_memo(context, evaluation)) {
        const Index support = std::min(std::ssize(model.support), examples.size());
        if (!affords(Gram::triangle_cost(support) + (examples.size() - support) * support)) return;
        Gram gram = context.oracle.gram(examples.rows(), context.meter);
        evaluation.run(gram);
      } else if (!evaluates(evaluation)) {
        return;
      }
      measured = bound_by_solvers(context, examples, evaluation, tightens);
      if (job.options.certified) certified.clearances = evaluation.clearances();
    });
    return measured;
  }
  const SolverRows shard(job.rows, job.allocator());
  Evaluation evaluation(model, shard);
  if (!evaluates(evaluation)) return measured;
  if (where == Certifying::in_passes) return bound_in_passes(job, shard, evaluation);
  const std::vector<Evaluation::Cell> cells = evaluation.gather();
  Measured leaders;
  on_leader(job, [&](const FitContext& context, ShardedKernel&) {
    const Examples examples(context.set, {context.set.weighted_rows()});
    leaders = bound_by_solvers(context, examples, evaluation.on(examples, cells), tightens);
  });
  job.comm().follow(leaders);
  return leaders;
}

/// Where rounding defeats the dual, it also leaves a dual point's bound at 0.
double lower_bound_by_columns(const Job& job, const ModelParts& model) {
  if (!model.report.holds_weights && !strains_dual_ridge(job.rows)) return -infinity;
  const std::optional<ExactFit> fit = fit_by_columns(job);
  return fit && fit->bounds ? fit->bounds->lower - fit->bounds->allowance : -infinity;
}

void state(const Job& job, const ModelParts& model, bool tightens, Certified& certified) {
  std::optional<Measured> measured = measure(job, model, tightens, certified);
  if (!measured) return;
  Bounds& total = measured->total;
  total.lower = std::max(total.lower, lower_bound_by_columns(job, model));
  if (job.oracle && !has_norm(total)) job.oracle->report_indefinite();
  test_kernel(job, model, true);
  const Index rows = job.rows.total_rows();
  certified.training_loss = total.loss / static_cast<double>(rows);
  certified.facts = {.missing = model.is_in_kernel_space()
                                    ? state_bounds(certified, total, rows, true)
                                    : state_lower_bound(certified, total.lower, rows, true),
                     .is_weak = measured->is_short,
                     .is_untightened = tightens && !measured->is_short && !measured->is_tightened,
                     .allowance = total.allowance / static_cast<double>(rows)};
  qualify_bounds(job, certified, certified.facts);
}

}  // namespace

Certified certify(const Job& job, const ModelParts& model, bool tightens) {
  Certified certified;
  if (!has_semidefinite_kernel(job) || model.report.is_indefinite) {
    certified.facts.missing = NoGap::indefinite;
  } else if (model.is_in_kernel_space() && !model.problem.intercept &&
             std::ranges::any_of(model.intercepts, std::identity())) {
    certified.lower_bound = 0;
    certified.facts.missing = NoGap::stray_intercept;
  } else {
    job.meter.set_stage("certifying");
    try {
      job.comm().together([&] { state(job, model, tightens, certified); });
    } catch (const Interrupted&) {
      certified = {{}, {NoGap::pass_stopped}};
    }
  }
  return certified;
}

void test_kernel(const Job& job, const ModelParts& model, bool is_thorough) {
  if (!job.oracle || !job.oracle->is_given()) return;
  // A method that needs only some of a precomputed matrix may have been given no more.
  const Method method = model.report.method;
  const bool has_all = job.rows.is_precomputed() &&
                       (method == Method::exact || (is_thorough && method != Method::nystrom));
  std::vector<Index> rows = has_all ? all_indices(job.rows.rows()) : model.support;
  std::erase_if(rows, [&](Index row) {
    return row < 0 || row >= job.rows.rows() || (has_all && !(job.rows.find_weight(row) > 0));
  });
  job.oracle->examine(rows, job.meter, is_thorough);
}

}  // namespace mercer

#include "methods/constant.h"

#include <algorithm>
#include "evaluate/claims.h"

namespace mercer {
namespace {

/// Calls visit(each output's problem). A constant sees nothing of a class but its total weight.
template <class Visitor>
void for_each_problem(const TrainingSet& set, Indices rows, Visitor&& visit) {
  if (!set.classifies()) {
    for (Index target = 0; target < set.outputs(); ++target) {
      Subproblem column = blank_subproblem(set.problem());
      for (const Index row : rows) {
        column.targets.push_back(set.targets(row)[target]);
        column.weights.push_back(set.weight(row));
      }
      visit(column);
    }
    return;
  }
  std::vector<double> totals(set.class_count());
  for (const Index row : rows) totals[set.class_of(row)] += set.weight(row);
  for (std::size_t i = 0; i < totals.size(); ++i) {
    for (std::size_t j = i + 1; j < totals.size(); ++j) {
      Subproblem pair = blank_subproblem(set.problem());
      for (const std::size_t own : {i, j}) {
        if (totals[own] == 0) continue;
        pair.targets.push_back(own == i ? 1 : -1);
        pair.weights.push_back(totals[own]);
      }
      visit(pair);
    }
  }
}

}  // namespace

Expansion best_constant(const TrainingSet& set, Indices rows) {
  Expansion constant{.support_vectors = set.vectors({}),
                     .class_sizes = std::vector<Index>(set.classes().size())};
  for_each_problem(set, rows, [&](const Subproblem& problem) {
    constant.intercepts.push_back(problem.best_intercept(std::vector<double>(problem.size())));
  });
  return constant;
}

Fitted fit_constant(const FitContext& context, Method method, StopReason limit) {
  const TrainingSet& set = context.set;
  Fitted parts{set.blank_model()};
  parts.intercepts = best_constant(set, set.weighted_rows()).intercepts;
  Bounds total;
  auto intercept = parts.intercepts.begin();
  for_each_problem(set, set.weighted_rows(), [&](const Subproblem& problem) {
    Iterate zero(problem.size());
    zero.intercept = *intercept++;
    total += bounds_of(problem, zero, error_deviations);
  });

  Report& report = parts.report;
  report = {
      .method = method, .stop_reason = limit, .iterations = std::vector<Index>(set.outputs())};
  parts.outcome.is_constant = true;
  parts.outcome.gap.missing =
      set.problem().intercept || std::ranges::none_of(parts.intercepts, std::identity())
          ? state_bounds(report, total, set.rows(), context.oracle.is_semidefinite())
          : NoGap::stray_intercept;
  return parts;
}

}  // namespace mercer

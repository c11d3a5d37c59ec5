#include "methods/constant.h"

#include <algorithm>
#include <map>

#include "evaluate/claims.h"

namespace mercer {
namespace {

struct Constant {
  double intercept = 0;
  Bounds bounds{};
};

Constant best_for(const Subproblem& problem, bool needs_bounds) {
  Iterate zero(problem.size());
  zero.intercept = problem.best_intercept(zero.values);
  return {zero.intercept, needs_bounds ? bounds_of(problem, zero, error_deviations) : Bounds{}};
}

/// Calls visit(each output's Constant).
template <class Visitor>
void for_each_constant(const TrainingSet& set, Indices rows, bool needs_bounds, Visitor&& visit) {
  if (!set.classifies()) {
    for (Index target = 0; target < set.outputs(); ++target) {
      Subproblem column = blank_subproblem(set.problem());
      for (const Index row : rows) {
        column.targets.push_back(set.targets(row)[target]);
        column.weights.push_back(set.weight(row));
      }
      visit(best_for(column, needs_bounds));
    }
    return;
  }
  // A constant sees nothing of a class but its total weight, and among many classes few totals
  // differ.
  std::vector<double> totals(set.class_count());
  for (const Index row : rows) totals[set.class_of(row)] += set.weight(row);
  std::map<double, Constant> known;
  for (std::size_t i = 0; i < totals.size(); ++i) {
    if (i > 0 && totals[i] != totals[i - 1]) known.clear();
    for (std::size_t j = i + 1; j < totals.size(); ++j) {
      const auto [found, is_new] = known.try_emplace(totals[j]);
      if (is_new) {
        Subproblem pair = blank_subproblem(set.problem());
        for (const std::size_t own : {i, j}) {
          if (totals[own] == 0) continue;
          pair.targets.push_back(own == i ? 1 : -1);
          pair.weights.push_back(totals[own]);
        }
        found->second = best_for(pair, needs_bounds);
      }
      visit(found->second);
    }
  }
}

}  // namespace

Expansion best_constant(const TrainingSet& set, Indices rows) {
  Expansion constant{.support_vectors = set.vectors({}),
                     .class_sizes = std::vector<Index>(set.classes().size())};
  for_each_constant(set, rows, false,
                    [&](const Constant& one) { constant.intercepts.push_back(one.intercept); });
  return constant;
}

Fitted fit_constant(const FitContext& context, Method method, StopReason limit) {
  const TrainingSet& set = context.set;
  Fitted parts{set.blank_model()};
  Bounds total;
  auto intercept = parts.intercepts.begin();
  for_each_constant(set, set.weighted_rows(), true, [&](const Constant& one) {
    *intercept++ = one.intercept;
    total += one.bounds;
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

#include "evaluate/calibrator.h"

#include <mercer/parameters.h>

#include <algorithm>

#include "model/class_order.h"
#include "model/probabilities.h"
#include "solvers/folds.h"

namespace mercer {

Calibrator::Calibrator(const Rows& set)
    : set_(set), sigmoids_(set.outputs()), scales_(set.outputs()) {
  double total = 0;
  for (Index row = 0; row < set.rows(); ++row) {
    if (set.find_weight(row) > 0) total += set.given_weight(row);
  }
  unit_ = static_cast<double>(set.total_weighted()) / set.comm().sum(total);
}

bool Calibrator::can_cross_validate(const Problem& problem) {
  return LossFunction(problem.loss).dual(1).is_piecewise_linear() && !problem.radius;
}

void Calibrator::cross_validate(const Examples& examples, const Output& output, Index index,
                                Gram& gram, const SolverSettings& settings,
                                const Iterate& solution) {
  const Subproblem& problem = output.problem;
  Scores fitted;
  for (Index k = 0; k < problem.size(); ++k) {
    const Index row = examples.rows()[output.examples[k]];
    fitted.push_back({solution.values[k] + solution.intercept, problem.targets[k],
                      problem.weights[k] / set_.find_weight(row) * frequency(row)});
  }
  if (set_.is_one_class() || (!set_.classifies() && problem.size() < 2)) {
    take(index, fitted);
    return;
  }
  const auto positives = static_cast<Index>(std::ranges::count(problem.targets, 1.0));
  const auto fewest = static_cast<double>(std::min(positives, problem.size() - positives));
  if (!set_.classifies() || fewest >= least_to_hold_out) {
    const std::vector<double> values = held_out_values(gram, problem, settings, solution);
    if (values.empty()) return;
    Scores held_out = fitted;
    for (Index k = 0; k < problem.size(); ++k) held_out[k].value = values[k];
    take(index, held_out);
  }
  // On a few rows, folds that find nothing say more about the folds than about the model.
  const std::optional<Platt>& found = sigmoids_[index];
  if (set_.classifies() && (!found || (is_flat(*found) && fewest < 4 * least_to_hold_out))) {
    sigmoids_[index] = fit_platt_through_origin(fitted);
  }
}

void Calibrator::take(Index index, const Scores& held_out, double odds) {
  if (held_out.empty()) return;
  if (set_.is_one_class()) {
    marks_ = density_marks(held_out);
  } else if (!set_.classifies()) {
    scales_[index] = laplace_scale(held_out);
  } else if (lighter_class(held_out) < least_to_hold_out) {
    sigmoids_[index] = fit_platt_through_origin(held_out);
  } else {
    sigmoids_[index] = fit_platt(held_out, odds);
  }
}

void Calibrator::finish(Fitted& fitted) const {
  Calibration& calibration = fitted.calibration = {};
  Index& missing = fitted.outcome.calibration.missing = 0;
  if (set_.is_one_class()) {
    calibration.density_marks = marks_;
    missing = marks_.empty() ? 1 : 0;
  } else if (set_.classifies()) {
    for (const std::optional<Platt>& sigmoid : sigmoids_) {
      calibration.slopes.push_back(sigmoid.value_or(Platt{}).slope);
      calibration.offsets.push_back(sigmoid.value_or(Platt{}).offset);
    }
    ClassOrder(set_.class_count()).for_each_pair([&](Index i, Index j, Index pair, double) {
      missing += !sigmoids_[pair] && set_.has_weight(i) && set_.has_weight(j) ? 1 : 0;
    });
  } else {
    missing = std::ranges::count_if(scales_, std::logical_not());
    for (const std::optional<double>& scale : scales_) {
      if (missing == 0) calibration.laplace_scales.push_back(scale.value_or(0));
    }
  }
}

void add_own_probabilities(ModelParts& model) {
  Calibration& calibration = model.calibration;
  if (!gives_probabilities(model.problem.loss) || !calibration.slopes.empty()) return;
  calibration.slopes.assign(model.intercepts.size(), -1);
  calibration.offsets.assign(model.intercepts.size(), 0);
}

void rule_out_weightless_classes(const Rows& rows, Calibration& calibration) {
  if (calibration.slopes.empty()) return;
  ClassOrder(rows.class_count()).for_each_pair([&](Index i, Index j, Index pair, double) {
    if (rows.has_weight(i) && rows.has_weight(j)) return;
    calibration.slopes[pair] = 0;
    calibration.offsets[pair] = rows.has_weight(i) ? -certain_offset : certain_offset;
  });
}

}  // namespace mercer

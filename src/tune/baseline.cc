#include "tune/baseline.h"

#include <algorithm>

namespace mercer::tuning {

std::vector<double> class_totals(const TrainingSet& set, const Sample& sample) {
  std::vector<double> totals(set.class_count());
  for (std::size_t k = 0; k < sample.rows.size(); ++k) {
    totals[set.class_of(sample.rows[k])] += sample.weights[k];
  }
  return totals;
}

std::vector<double> constant_prediction(const TrainingSet& set, const Sample& sample,
                                        const Loss& loss) {
  if (set.classifies()) {
    const std::vector<double> totals = class_totals(set, sample);
    return {set.classes()[std::ranges::max_element(totals) - totals.begin()]};
  }
  std::vector<double> constants;
  for (Index target = 0; target < set.outputs(); ++target) {
    Subproblem column = blank_subproblem({.loss = loss});
    for (const Index row : sample.rows) column.targets.push_back(set.targets(row)[target]);
    column.weights.assign(sample.weights.begin(), sample.weights.end());
    constants.push_back(column.best_intercept(std::vector<double>(column.size())));
  }
  return constants;
}

}  // namespace mercer::tuning

#include "methods/rough_model.h"

#include <algorithm>

#include "compute/vectors.h"
#include "methods/exact.h"
#include "methods/outputs.h"
#include "model/layout.h"
#include "solvers/dual.h"

namespace mercer {

RoughModel::RoughModel(const FitContext& context, const Sample& sample, const Gram& gram,
                       const Expansion* start, std::optional<Index> most_steps) {
  const TrainingSet& set = context.set;
  const Examples examples(set, {sample.rows, sample.weights, false});
  const Index width = examples.size();
  const Index height = set.outputs_per_row();
  std::vector<Index> place_of = all_indices(width);
  std::ranges::stable_sort(place_of, {}, [&](Index k) { return set.class_of(sample.rows[k]); });

  // A margin is 1 wide, but a tube may be narrow beside the targets.
  SolverSettings settings = solver_settings(
      context, width, {.is_last_resort = false, .looseness = set.classifies() ? 200.0 : 30.0});
  settings.allows_for_rounding = false;
  if (most_steps) settings.max_iterations = most_steps;
  std::vector<double> coefficients =
      start != nullptr ? examples.table_of(*start) : std::vector<double>(height * width);
  std::vector<double> values(coefficients.size());
  expansion.intercepts.resize(set.outputs());
  for (Index index = 0; index < set.outputs(); ++index) {
    // A class has nothing to fear from one that has not been seen.
    expansion.intercepts[index] = 2 * examples.lone_target(index).value_or(0);
  }
  const auto resume = [&](const Output& output, Index /*index*/, Gram& own) {
    return resume_from(own, output.problem, settings, output.read(coefficients, width));
  };
  const auto take = [&](const Output& output, Index index, const Iterate& iterate) {
    for (Index k = 0; k < std::ssize(iterate.coefficients); ++k) {
      coefficients[output.place(k, width)] = iterate.coefficients[k];
      values[output.place(k, width)] = iterate.values[k];
    }
    expansion.intercepts[index] = iterate.intercept;
  };
  solve_outputs(examples, gram.view(place_of, context.meter), settings, {resume, take});
  context.meter.check();

  const Judge judge(set);
  std::vector<Index> support;
  std::vector<Index> others;
  std::vector<double> own(height);
  expansion.class_sizes.resize(set.classes().size());
  for (Index e = 0; e < width; ++e) {
    const Index row = examples.rows()[e];
    bool is_support = false;
    for (Index r = 0; r < height; ++r) {
      is_support = is_support || coefficients[r * width + e] != 0;
      own[r] = values[r * width + e] + expansion.intercepts[set.output_of(set.class_of(row), r)];
    }
    if (is_support && set.classifies()) ++expansion.class_sizes[set.class_of(row)];
    if (is_support || !judge.is_settled(row, own)) (is_support ? support : others).push_back(e);
  }
  expansion.support = gather(examples.rows(), support);
  for (Index r = 0; r < height; ++r) {
    for (const Index e : support) expansion.coefficients.push_back(coefficients[r * width + e]);
  }
  support.insert(support.end(), others.begin(), others.end());
  places = gather(place_of, support);
}

std::vector<double> RoughModel::outputs(const TrainingSet& set, Index row,
                                        const double* entries) const {
  const Index own = set.class_of(row);
  const Index size = std::ssize(expansion.support);
  std::vector<double> values(set.outputs_per_row());
  for (Index r = 0; r < std::ssize(values); ++r)
    values[r] = expansion.intercepts[set.output_of(own, r)];
  for (Index other = 0, begin = 0; other < set.class_count(); ++other) {
    const Index count = set.classifies() ? expansion.class_sizes[other] : size;
    const auto part = [&](Index r) {
      return dot(entries + begin, expansion.coefficients.data() + r * size + begin, count);
    };
    if (count > 0 && other != own)
      values[coefficient_row(own, other)] += part(coefficient_row(other, own));
    for (Index r = 0; other == own && r < std::ssize(values); ++r) values[r] += part(r);
    begin += count;
  }
  return values;
}

}  // namespace mercer

#include "methods/learners/common.h"

#include <algorithm>

#include "methods/growth.h"
#include "training/sampler.h"

namespace mercer {

Examples stand_ins(const FitContext& context, Index rows) {
  Sample sample = Sampler(context.set, context.options.seed).take(rows);
  const double factor = static_cast<double>(context.all_rows()) / static_cast<double>(rows);
  for (double& weight : sample.weights) weight *= factor;
  return {context.set, sample};
}

Fitted grow_learner(Meter& meter, Index least, const std::function<Ceiling()>& ceiling,
                    const std::function<Fitted(Index)>& fit) {
  const auto most = [&] {
    const auto [size, limit] = ceiling();
    return Ceiling{size < least ? 0 : size, limit};
  };
  return grow_model(meter, {.first = std::max<Index>(least, 32), .power = 2}, most, fit);
}

Fitted learn_outputs(const Examples& examples, const Gram& gram,
                     const std::function<Iterate(Gram&, const Subproblem&)>& solve) {
  const TrainingSet& set = examples.set();
  const Index width = examples.size();
  Fitted parts{set.blank_model()};
  Report& report = parts.report;
  std::vector<double> table(set.outputs_per_row() * width);
  std::vector<bool> is_used(width);
  gram.meter().set_stage("solving");
  for (Index index = 0; index < set.outputs(); ++index) {
    const Output output = examples.output(index);
    Gram own = gram.view(output.examples, gram.meter());
    const Iterate at = own.size() > 0 ? solve(own, output.problem) : Iterate();
    for (Index k = 0; k < own.size(); ++k) {
      table[output.place(k, width)] = at.coefficients[k];
      if (at.coefficients[k] != 0) is_used[output.examples[k]] = true;
    }
    parts.intercepts[index] = at.intercept;
    report.iterations.push_back(at.iterations);
    report.stop_reason = graver(report.stop_reason, at.stop);
    gram.meter().set_progress(static_cast<double>(index + 1) / static_cast<double>(set.outputs()));
  }

  // Examples::model would cut the coefficients to the dual's box, which these need not be in.
  std::vector<Index> used = all_indices(width);
  std::erase_if(used, [&](Index example) { return !is_used[example]; });
  parts.support = gather(examples.rows(), used);
  parts.support_vectors = set.vectors(parts.support);
  if (set.classifies()) {
    for (const Index row : parts.support) ++parts.class_sizes[set.class_of(row)];
  }
  for (Index r = 0; r < set.outputs_per_row(); ++r) {
    for (const Index example : used) parts.coefficients.push_back(table[r * width + example]);
  }
  report.rows_used = examples.row_count();
  return parts;
}

Smoothed::Smoothed(const LossFunction& loss, double spread, double share_of_steps_left) {
  const DualTerm term = loss.dual(1);
  if (term.is_piecewise_linear()) {
    softness = (spread > 0 ? spread / 2 : 1) * share_of_steps_left * share_of_steps_left;
    curvature = 1 / softness;
  } else if (term.curve != nullptr) {
    curvature = 1 / term.curve->bend(0.5);
  } else if (term.curvature > 0) {
    curvature = 1 / (2 * term.curvature);
  }
}

}  // namespace mercer

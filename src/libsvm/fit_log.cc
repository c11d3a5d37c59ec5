#include "libsvm/fit_log.h"

#include <fmt/core.h>

#include <cmath>
#include <map>
#include <optional>

#include "model/class_order.h"
#include "model/layout.h"

namespace mercer::libsvm {
namespace {

/// Of one output's coefficients.
struct Tally {
  Index nonzero = 0;
  Index at_bound = 0;
  double sum = 0;  ///< Of their magnitudes.
};

/// The bound on the magnitude of a coefficient of that class.
double bound_of(const ModelParts& parts, Index output, Index own) {
  const Problem& problem = parts.problem;
  if (parts.classes.empty()) return problem.c.value_or(1);
  if (problem.nu) return parts.report.equivalents.at(output);
  const auto weight = problem.class_weights.find(parts.classes[own]);
  return problem.c.value_or(1) * (weight == problem.class_weights.end() ? 1 : weight->second);
}

std::vector<Tally> tally_outputs(const ModelParts& parts) {
  constexpr double rounding = 1e-12;
  const Layout layout(parts);
  std::vector<Tally> tallies(parts.intercepts.size());
  for (const Group& group : layout.groups()) {
    for (Index row = 0; row < layout.height(); ++row) {
      const Index output = layout.output(group, row);
      const double bound = bound_of(parts, output, group.number);
      for (Index j = group.begin; j < group.end; ++j) {
        const double size = std::abs(parts.coefficients[row * layout.size() + j]);
        if (size == 0) continue;
        ++tallies[output].nonzero;
        tallies[output].at_bound += size >= bound * (1 - rounding) ? 1 : 0;
        tallies[output].sum += size;
      }
    }
  }
  return tallies;
}

/// `capacity` is the most that the coefficients' magnitudes could add up to, if one C bounds them.
std::string output_lines(const ModelParts& parts, Index output, double sign, const Tally& tally,
                         std::optional<double> capacity) {
  const Report& report = parts.report;
  std::string text = fmt::format("optimization finished, #iter = {}\n", report.iterations[output]);
  // The parameter with which the problem's other form has the same solution.
  if (!parts.problem.nu && capacity) {
    text += fmt::format("nu = {:f}\n", tally.sum / *capacity);
  } else if (!report.equivalents.empty()) {
    text += fmt::format("{} = {:f}\n", parts.classes.empty() ? "epsilon" : "C",
                        report.equivalents[output]);
  }
  const double objective =
      report.dual_objectives.empty() ? NAN : 0 - report.dual_objectives[output];
  return text + fmt::format("obj = {:f}, rho = {:f}\nnSV = {}, nBSV = {}\n", objective,
                            0 - sign * parts.intercepts[output], tally.nonzero, tally.at_bound);
}

}  // namespace

std::string fit_log(const Model& model, std::span<const double> labels) {
  const ModelParts& parts = model.parts();
  const std::vector<Tally> tallies = tally_outputs(parts);
  std::string text;
  if (!model.is_classifier()) {
    text = output_lines(parts, 0, 1, tallies[0],
                        bound_of(parts, 0, 0) * static_cast<double>(labels.size()));
    for (const double sigma : parts.calibration.laplace_scales) {
      text += fmt::format("{} {:g}\n", laplace_lines, sigma);
    }
    return text;
  }
  std::map<double, double> rows;
  for (const double label : labels) ++rows[label];
  const ClassOrder order(parts);
  order.for_each_pair([&](Index i, Index j, Index pair, double sign) {
    std::optional<double> capacity;
    if (const double c = bound_of(parts, pair, order[i]); c == bound_of(parts, pair, order[j])) {
      capacity = c * (rows[parts.classes[order[i]]] + rows[parts.classes[order[j]]]);
    }
    text += output_lines(parts, pair, sign, tallies[pair], capacity);
  });
  return text + fmt::format("Total nSV = {}\n", parts.support_vectors.rows());
}

}  // namespace mercer::libsvm

// How far a regression's prediction may be from the truth.
#include <fmt/core.h>
#include <mercer/encoding.h>

#include <cmath>
#include <stdexcept>

#include "compute/buffer.h"
#include "losses/loss.h"

namespace mercer {
namespace {

void check_coverage(double coverage) {
  if (coverage > 0 && coverage < 1) return;
  throw std::invalid_argument(
      fmt::format("the coverage must lie between 0 and 1, not {}", coverage));
}

}  // namespace

std::vector<double> error_margins(const Model& model, double coverage) {
  std::vector<double> margins = model.parts().calibration.laplace_scales;
  if (margins.empty())
    throw std::invalid_argument(
        "the model has no error scale: it must be a regression that was fitted with probabilities");
  check_coverage(coverage);
  for (double& margin : margins) margin *= -std::log1p(-coverage) * model.schema().target_scale;
  return margins;
}

std::vector<double> error_margins(const Model& model, const MatrixView& x, double coverage,
                                  const Execution& execution) {
  const Index targets = model.outputs();
  const std::optional<Insight>& insight = model.parts().insight;
  if (!insight || model.is_classifier()) {
    const std::vector<double> each = error_margins(model, coverage);
    std::vector<double> margins;
    for (Index row = 0; row < x.rows(); ++row)
      margins.insert(margins.end(), each.begin(), each.end());
    return margins;
  }
  check_coverage(coverage);
  if (insight->errors.empty()) {
    throw std::invalid_argument(
        "the model has no held-out errors to make intervals from: it was compressed, or its rows "
        "or limits left none");
  }
  // A new row's error is as likely to have any place among the n held-out ones and itself.
  const Index n = std::ssize(insight->errors) / targets;
  const auto place = static_cast<Index>(std::ceil(coverage * to_double(n + 1)));
  std::vector<double> margins(x.rows() * targets, infinity);
  if (place > n) return margins;
  ModelParts spread{insight->spread};
  spread.problem = model.problem();
  spread.training_rows = model.parts().training_rows;
  margins = Model(std::move(spread)).decision_function(x, execution);
  for (Index k = 0; k < std::ssize(margins); ++k) {
    margins[k] = std::exp(margins[k]) * insight->errors[k % targets * n + place - 1] *
                 model.schema().target_scale;
  }
  return margins;
}

}  // namespace mercer

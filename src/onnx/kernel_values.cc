#include "onnx/kernel_values.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <stdexcept>

#include "kernels/composite.h"
#include "kernels/rounding.h"
#include "kernels/rules.h"
#include "onnx/arithmetic.h"
#include "onnx/metrics.h"

namespace mercer::onnx {
namespace {

double least_exponent() { return std::log2(flushed_below(Precision::float64)); }

/// 2ᵗ, flushed to 0 where the tiles flush it. With no intercept, that decides a far row's class.
Value flushed_exp2(const Value& t) {
  const double least = least_exponent();
  return op("Exp", {at_least(t, least) * std::numbers::ln2}) * as_real(above(t, least));
}

Value apply_profile(const Kernel& kernel, const Profile& profile, const Value& t) {
  switch (profile.shape) {
    case Profile::Shape::exp2:
      return flushed_exp2(t);
    case Profile::Shape::matern: {
      const Value r = at_most(op("Sqrt", {t * -1}), -least_exponent());
      const Value decay = flushed_exp2(r * -1);
      return profile.linear == 0 ? decay
                                 : ((r * profile.quadratic + profile.linear) * r + 1) * decay;
    }
    case Profile::Shape::power:
      return power(t, profile.degree);
    case Profile::Shape::tanh:
      return op("Tanh", {t});
    case Profile::Shape::scalar:
      if (std::holds_alternative<Polynomial>(kernel)) return power(t, profile.degree);
      if (std::holds_alternative<RationalQuadratic>(kernel)) return power(1 - t, -profile.degree);
  }
  throw std::invalid_argument(fmt::format("an ONNX model cannot hold the {} kernel", name(kernel)));
}

/// Minus the distance between the scaled rows.
Value decay_argument(const Formula& formula, const Value& x, const MatrixView& z) {
  const double scale = formula.scale;
  const auto sums = [&](Summand summand) { return column_sums(summand, x, z, 1 / scale); };
  if (formula.metric == Metric::dot) return sums(Summand::expanded_square) * (-scale * scale / 2);
  if (formula.metric == Metric::squared) return sums(Summand::square) * (-scale * scale);
  return sums(formula.is_radial ? Summand::absolute : Summand::chi_squared) * -scale;
}

/// Rows are made small first, as only their directions count and their squares could overflow.
Value cosine_values(const Value& x, const MatrixView& z) {
  std::vector<double> lengths(z.rows());
  for (Index j = 0; j < z.rows(); ++j)
    for_each_nonzero(z, j,
                     [&](Index, double value) { lengths[j] = std::hypot(lengths[j], value); });
  const Value small = quotient(x, row_sums(op("Abs", {x})));
  const Value directions = quotient(small, op("Sqrt", {row_sums(squared(small))}));
  return quotient(column_sums(Summand::product, directions, z), x.graph->row(lengths));
}

Value tanimoto_values(Metric metric, const Value& x, const MatrixView& z) {
  const bool is_dot = metric == Metric::dot;
  std::vector<double> sizes(z.rows());
  for (Index j = 0; j < z.rows(); ++j)
    for_each_nonzero(z, j,
                     [&](Index, double value) { sizes[j] += is_dot ? value * value : value; });
  const Value shared = column_sums(is_dot ? Summand::product : Summand::minimum, x, z);
  return quotient(shared, row_sums(is_dot ? squared(x) : x) + x.graph->row(sizes) - shared);
}

Value formula_values(const Kernel& kernel, const Value& x, const MatrixView& z) {
  const Formula formula = kernel_rules(kernel).formula.value();
  if (formula.normaliser == Normaliser::cosine) return cosine_values(x, z);
  if (formula.is_normalised()) return tanimoto_values(formula.metric, x, z);
  const Value t =
      formula.decays
          ? decay_argument(formula, x, z)
          : column_sums(Summand::product, x, z) * (formula.scale * formula.scale) + formula.offset;
  return apply_profile(kernel, formula.profile, t);
}

/// A warp is its first value, and the share of each piece's rise that the column has climbed.
Value warped_columns(const std::vector<Warp>& warps, const Value& x) {
  Graph& graph = *x.graph;
  const Index width = std::ssize(warps);
  Index pieces = 1;
  for (const Warp& warp : warps) pieces = std::max(pieces, std::ssize(warp.knots) - 1);
  std::vector<double> starts = graph.room_for(pieces, width), rises = starts;
  std::vector<double> lengths(starts.size(), 1), firsts(width), is_unwarped(width);
  for (Index f = 0; f < width; ++f) {
    const auto& [knots, values] = warps[f];
    is_unwarped[f] = knots.empty() ? 1 : 0;
    firsts[f] = knots.empty() ? 0 : values[0];
    for (Index k = 0; k + 1 < std::ssize(knots); ++k) {
      starts[k * width + f] = knots[k];
      lengths[k * width + f] = knots[k + 1] - knots[k];
      rises[k * width + f] = values[k + 1] - values[k];
    }
  }
  graph.note_width(pieces * width);
  const Shape shape{pieces, width};
  const Value shares = (with_axis(x, 1) - graph.reals(starts, shape)) / graph.reals(lengths, shape);
  return sum_along(clamped(shares, 0, 1) * graph.reals(rises, shape), 1) + graph.row(firsts) +
         x * graph.row(is_unwarped);
}

/// As FeatureMap::apply.
Value factor_features(const Factor& factor, Value x) {
  Graph& graph = *x.graph;
  if (!factor.columns.empty()) x = take(x, factor.columns);
  if (!factor.warps.empty()) x = warped_columns(factor.warps, x);
  if (!factor.map.empty()) {
    const Index inputs = std::ssize(factor.map[0]), features = std::ssize(factor.map);
    std::vector<double> images = graph.room_for(inputs, features);
    for (Index k = 0; k < inputs * features; ++k)
      images[k] = factor.map[k % features][k / features];
    x = op("MatMul", {x, graph.reals(images, {inputs, features})});
  }
  std::vector<double> scales;
  scales.reserve(factor.gammas.size());
  for (const double gamma : factor.gammas) scales.push_back(scale_for(factor.kernel, gamma));
  return scales.empty() ? x : x * graph.row(scales);
}

Value composite_values(const Composite& kernel, const Value& x, const MatrixView& z) {
  std::vector<std::optional<Value>> made(kernel.factors().size());
  const auto factor_values = [&](Index k) {
    if (!made[k]) {
      const Factor& factor = kernel.factors()[k];
      const std::shared_ptr<const FeatureMap>& map = kernel.parts().maps[k];
      const Matrix mapped = map ? map->apply(z, all_indices(z.rows())) : Matrix(z, nullptr);
      made[k] = formula_values(factor.kernel, factor_features(factor, x), mapped);
    }
    return made[k].value();
  };
  x.graph->note_width(z.rows() * std::ssize(made));
  std::optional<Value> sum;
  for (const auto& [weight, factors] : kernel.terms()) {
    Value product = factors.empty() ? zeros_beside(x) + x.graph->row(std::vector(z.rows(), weight))
                                    : factor_values(factors[0]) * weight;
    for (std::size_t k = 1; k < factors.size(); ++k) product = product * factor_values(factors[k]);
    sum = sum ? *sum + product : product;
  }
  return sum.value();
}

}  // namespace

void check_exportable(const Kernel& kernel) {
  if (std::holds_alternative<Custom>(kernel)) {
    throw std::invalid_argument(
        "an ONNX model cannot hold a callable kernel, as that is a function of your own; use a "
        "built-in kernel, or a precomputed one");
  }
  if (kernel_rules(kernel).sequences) {
    throw std::invalid_argument(fmt::format(
        "an ONNX model cannot hold the {} kernel, or any other kernel of sequences", name(kernel)));
  }
}

Value kernel_values(const Kernel& kernel, const Value& x, const Expansion& expansion) {
  if (std::holds_alternative<Precomputed>(kernel)) return take(x, expansion.support);
  return composite_values(as_composite(kernel), x, expansion.support_vectors);
}

Value within_domain(const Kernel& kernel, const Value& x) {
  if (kernel_rules(kernel).takes_negatives) return x;
  const Composite composite = as_composite(kernel);
  Value checked = x;
  for (const Factor& factor : composite.factors()) {
    if (kernel_rules(factor.kernel).takes_negatives) continue;
    checked =
        unless(below(factor.columns.empty() ? x : take(x, factor.columns), 0),
               fmt::format("the {} kernel takes no negative number", name(factor.kernel)), checked);
  }
  return checked;
}

}  // namespace mercer::onnx

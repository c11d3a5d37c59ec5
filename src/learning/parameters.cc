#include "learning/parameters.h"

#include <algorithm>
#include <cmath>

#include "compute/vectors.h"
#include "data/moments.h"
#include "kernels/rules.h"

namespace mercer::learning {
namespace {

/// A map's row has many entries, and a step moves them all.
double unit_of_entry(double feature_spread, double input_spread, Index inputs) {
  return input_spread > 0 ? feature_spread / input_spread / std::sqrt(to_double(inputs)) : 0;
}

Factor before_map(const Factor& factor) { return {factor.kernel, factor.columns, factor.warps}; }

}  // namespace

bool is_learned(const Factor& factor) {
  return kernel_rules(factor.kernel).formula.value().is_radial;
}

DenseMatrix features_of(const Factor& factor, const MatrixView& x, Indices rows) {
  const Matrix made = is_plain(factor) ? take_rows(x, rows) : FeatureMap(factor).apply(x, rows);
  DenseMatrix features(made.rows(), made.columns());
  for (Index i = 0; i < made.rows(); ++i) {
    for_each_nonzero(made, i, [&](Index f, double value) { features[i][f] = value; });
  }
  return features;
}

std::vector<double> spreads_of(const DenseMatrix& features) {
  const DenseMatrix columns = transposed(features.all());
  std::vector<double> spreads(columns.rows());
  for (Index f = 0; f < columns.rows(); ++f) {
    spreads[f] = io::moments({columns[f], columns[f] + columns.columns()}).deviation;
  }
  return spreads;
}

Parameters::Parameters(Composite start, double alpha, const MatrixView& x, Indices sample)
    : start_(std::move(start)), alpha_(alpha), size_(of_weight(std::ssize(start_.terms()))) {
  for (const Factor& factor : start_.factors()) {
    Places& places = places_.emplace_back(Places{size_, size_, size_});
    if (!is_learned(factor)) continue;
    if (!factor.map.empty()) {
      Factor unscaled = factor;
      unscaled.gammas.clear();
      const std::vector<double> inputs = spreads_of(features_of(before_map(factor), x, sample));
      for (const double feature : spreads_of(features_of(unscaled, x, sample))) {
        for (const double input : inputs)
          places.map_units.push_back(unit_of_entry(feature, input, std::ssize(inputs)));
      }
    }
    places.map = places.scales + std::ssize(factor.gammas);
    size_ = places.rises = places.map + std::ssize(places.map_units);
    for (const Warp& warp : factor.warps) size_ += std::max<Index>(0, std::ssize(warp.knots) - 1);
  }
}

std::vector<Parameters::Kind> Parameters::kinds() const {
  std::vector<Kind> kinds(size_, Kind::rise);
  std::fill_n(kinds.begin(), of_weight(std::ssize(start_.terms())), Kind::weight);
  for (const Places& places : places_) {
    std::fill(kinds.begin() + places.scales, kinds.begin() + places.map, Kind::scale);
    std::fill(kinds.begin() + places.map, kinds.begin() + places.rises, Kind::entry);
  }
  return kinds;
}

double Parameters::alpha(std::span<const double> numbers) const {
  return alpha_ * std::exp(numbers[of_alpha]);
}

Composite Parameters::kernel(std::span<const double> numbers) const {
  std::vector<Term> terms = start_.terms();
  for (Index t = 0; t < std::ssize(terms); ++t) terms[t].weight *= std::exp(numbers[of_weight(t)]);
  std::vector<Factor> factors = start_.factors();
  for (std::size_t k = 0; k < factors.size(); ++k) {
    Factor& factor = factors[k];
    if (!is_learned(factor)) continue;
    auto next = numbers.begin() + places_[k].scales;
    const double power = 1 / std::log2(scale_for(factor.kernel, 2));
    for (double& gamma : factor.gammas) gamma *= std::exp(power * *next++);
    auto unit = places_[k].map_units.begin();
    for (std::vector<double>& row : factor.map) {
      for (double& entry : row) entry += *unit++ * *next++;
    }
    for (std::size_t w = 0; w < factor.warps.size(); ++w) {
      const std::vector<double>& first = start_.factors()[k].warps[w].values;
      std::vector<double>& values = factor.warps[w].values;
      for (std::size_t j = 1; j < values.size(); ++j)
        values[j] = values[j - 1] + (first[j] - first[j - 1]) * std::exp(*next++);
    }
  }
  return {std::move(factors), std::move(terms)};
}

void Parameters::add_gradient(const Composite& kernel, Index k, const MatrixView& x, Indices rows,
                              const DenseMatrix& features, DenseMatrix by_feature,
                              std::span<double> gradient) const {
  const Factor& factor = kernel.factors()[k];
  const Places& places = places_[k];
  const Index n = features.rows();
  for (Index f = 0; f < features.columns(); ++f) {
    const double scale = scale_for(factor.kernel, factor.gammas[f]);
    for (Index i = 0; i < n; ++i) {
      gradient[places.scales + f] += by_feature[i][f] * features[i][f];
      by_feature[i][f] *= scale;
    }
  }

  DenseMatrix by_input = std::move(by_feature);
  if (!factor.map.empty()) {
    const DenseMatrix inputs = features_of(before_map(factor), x, rows);
    const Index width = inputs.columns();
    const DenseMatrix by_entry =
        product_of(transposed(by_input.all()).all(), {inputs.all()}, [] {});
    DenseMatrix map(by_entry.rows(), width);
    for (Index f = 0; f < map.rows(); ++f) {
      std::ranges::copy(factor.map[f], map[f]);
      for (Index c = 0; c < width; ++c)
        gradient[places.map + f * width + c] += places.map_units[f * width + c] * by_entry[f][c];
    }
    by_input = product_of(by_input.all(), {map.all()}, [] {});
  }

  // A piece's rise moves every row that lies beyond it, and those on it in part.
  Index first = places.rises;
  for (Index c = 0; c < std::ssize(factor.warps); ++c) {
    const Warp& warp = factor.warps[c];
    if (warp.knots.empty()) continue;
    const Index pieces = std::ssize(warp.knots) - 1;
    std::vector<double> by_value(pieces + 1);
    for (Index i = 0; i < n; ++i) {
      const auto [piece, share] =
          place_on(warp, value_at(x, rows[i], factor.columns.empty() ? c : factor.columns[c]));
      by_value[piece] += (1 - share) * by_input[i][c];
      by_value[piece + 1] += share * by_input[i][c];
    }
    double beyond = 0;
    for (Index j = pieces; j > 0; --j) {
      beyond += by_value[j];
      gradient[first + j - 1] += beyond * (warp.values[j] - warp.values[j - 1]);
    }
    first += pieces;
  }
}

}  // namespace mercer::learning

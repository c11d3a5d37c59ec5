#include "learning/start.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/rules.h"
#include "learning/parameters.h"

namespace mercer::learning {
namespace {

/// Its knots are evenly spaced in the mean of three measures of where a value stands: among the
/// rows, among the distinct values, and on the line. The second opens up a column that is nearly
/// all one value, and the third, softly clipped, keeps a smooth function of the column smooth.
Warp first_warp(std::vector<double> column, Index pieces) {
  std::ranges::sort(column);
  const Index n = std::ssize(column);
  std::vector<double> distinct;
  std::vector<double> ranks;
  for (Index begin = 0, end = 0; begin < n; begin = end) {
    end = std::ranges::upper_bound(column, column[begin]) - column.begin();
    distinct.push_back(column[begin]);
    ranks.push_back(to_double(begin + end) / 2 / to_double(n));
  }
  const Index count = std::ssize(distinct);
  if (count < 3) return {};
  const double middle = distinct[count / 2];
  const double reach = distinct[count - 1 - count / 10] / 2 - distinct[count / 10] / 2;
  std::vector<double> standings(count);
  for (Index k = 0; k < count; ++k) {
    const double score = (distinct[k] / 2 - middle / 2) / reach;
    standings[k] =
        (ranks[k] + to_double(k) / to_double(count - 1) + score / std::hypot(1.0, score)) / 3;
  }
  Warp warp;
  const double rise = (standings.back() - standings.front()) / to_double(pieces);
  for (Index k = 0; k < count; ++k) {
    // The outermost values may be far out, so each has a short piece to itself.
    const bool is_edge =
        k == 0 || k == count - 1 || k == count / 100 || k == count - 1 - count / 100;
    if (!is_edge && count > pieces + 1 && standings[k] < warp.values.back() + rise) continue;
    warp.knots.push_back(distinct[k]);
    warp.values.push_back(standings[k]);
  }
  return warp;
}

/// Every feature counts alike, and two random rows are about half similar.
std::vector<double> first_gammas(const Factor& factor, const MatrixView& x, Indices sample) {
  const std::vector<double> spreads = spreads_of(features_of(factor, x, sample));
  const auto varying = to_double(std::ranges::count_if(spreads, [](double s) { return s > 0; }));
  const Formula formula = kernel_rules(factor.kernel).formula.value();
  const double total = formula.metric == Metric::absolute ? varying : std::sqrt(varying);
  const double power = 1 / std::log2(scale_for(factor.kernel, 2));
  std::vector<double> gammas;
  gammas.reserve(spreads.size());
  for (const double spread : spreads)
    gammas.push_back(spread > 0 ? std::min(std::pow(0.5 / (total * spread), power), 1e200) : 0);
  return gammas;
}

}  // namespace

Composite starting_kernel(const Kernel& given, const MatrixView& x, Indices sample, Index pieces) {
  const Composite composite = as_composite(given);
  std::vector<Factor> factors = composite.factors();
  for (Factor& factor : factors) {
    if (!is_learned(factor) || !factor.gammas.empty()) continue;
    KernelParameters values = parameters(factor.kernel);
    values.gamma = 1;
    factor.kernel = with_parameters(factor.kernel, values);
    if (pieces > 0 && factor.warps.empty() && factor.map.empty()) {
      const DenseMatrix columns = transposed(features_of(factor, x, sample).all());
      for (Index c = 0; c < columns.rows(); ++c)
        factor.warps.push_back(first_warp({columns[c], columns[c] + columns.columns()}, pieces));
    }
    factor.gammas = first_gammas(factor, x, sample);
  }
  return {std::move(factors), composite.terms()};
}

}  // namespace mercer::learning

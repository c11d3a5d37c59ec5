// Split conformal prediction (Lei, G'Sell, Rinaldo, Tibshirani and Wasserman 2018), with each error
// divided by the size that is usual at its row.
//
// Ridge regression on the logarithms of some held-out errors gives that size. Each of those rows is
// then judged by the size that the others give it, so that its own error has no say. Far from all
// of them the size is the intercept's, which is raised if the loneliest had the larger errors.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "auto/held_out.h"
#include "compute/dense.h"
#include "gram/gram.h"
#include "losses/loss.h"

namespace mercer::automatic {
namespace {

constexpr Index most_fitted = 1500;
/// A logarithm of one error is far noisier than the sizes that it shows are varied.
constexpr double smoothing = 2;

struct Sizes {
  Expansion model;
  std::vector<double> logarithms;  ///< For each target, of all the held-out rows.
  std::vector<double> weights;     ///< Of those rows, with a mean of 1.
};

/// From the first `count` rows. Throws Interrupted.
void fit_sizes(const Rows& rows, const Forecasts& forecasts, const std::vector<double>& logarithms,
               const Kernel& kernel, Index count, Meter& meter, Sizes& sizes) {
  const Index held = std::ssize(forecasts.rows);
  Gram gram(tile_source(Points(rows.x(), forecasts.rows, kernel), meter, 0), meter);
  const std::vector<Index> all = all_indices(held);
  const Indices fitted = Indices(all).first(count);
  Cholesky factor(count);
  for (Index first = 0; first < count; first += dense_block) {
    const Index height = std::min(dense_block, count - first);
    gram.block<double>(fitted.subspan(first, height), fitted.first(first + height),
                       std::span(factor.rows()).subspan(first, height));
  }
  for (const Index i : fitted) factor.rows()[i][i] += smoothing / sizes.weights[i];
  factor.factor([&] { meter.check(); });
  const std::vector<double> pivots = factor.inverse_diagonal([&] { meter.check(); });

  std::vector<double> ones(count, 1);
  factor.solve(ones.data());
  Sizes found = sizes;
  for (Index t = 0; t < rows.outputs(); ++t) {
    const double* own = &logarithms[t * held];
    std::vector<double> a(own, own + count);
    double& intercept = found.model.intercepts[t];
    for (double& value : a) value -= intercept;
    factor.solve(a.data());
    // The least squares of the leave-one-out residuals, which are (a − rise·ones)/pivots.
    double along = 0;
    double squares = 0;
    for (const Index i : fitted) {
      along += sizes.weights[i] * a[i] * ones[i] / (pivots[i] * pivots[i]);
      squares += sizes.weights[i] * ones[i] * ones[i] / (pivots[i] * pivots[i]);
    }
    const double rise = std::clamp(along / squares, 0.0, std::max(0.0, -intercept));
    add_scaled(a.data(), -rise, ones.data(), count);
    intercept += rise;
    for (const Index i : fitted) found.logarithms[t * held + i] = own[i] - a[i] / pivots[i];
    const Product rest = gram.product(Indices(all).subspan(count), fitted, a, Precision::float64);
    for (Index i = count; i < held; ++i)
      found.logarithms[t * held + i] = intercept + rest.values[i - count];
    found.model.coefficients.insert(found.model.coefficients.end(), a.begin(), a.end());
  }
  found.model.support = gather(forecasts.rows, fitted);
  found.model.support_vectors = rows.vectors(found.model.support);
  sizes = std::move(found);
}

/// As many equal errors as the weighted ones are worth, rising, with the same quantiles.
std::vector<double> evenly_weighted(std::span<const double> errors,
                                    std::span<const double> weights) {
  const Index held = std::ssize(errors);
  const Index count =
      std::lround(to_double(held * held) / dot(weights.data(), weights.data(), held));
  std::vector<Index> order = all_indices(held);
  std::ranges::sort(order, {}, [&](Index k) { return errors[k]; });
  std::vector<double> even;
  double passed = 0;
  for (const Index k : order) {
    passed += weights[k] * to_double(count) / to_double(held);
    even.resize(std::min<Index>(count, std::lround(passed)), errors[k]);
  }
  return even;
}

}  // namespace

void measure_errors(const Rows& rows, const Forecasts& forecasts, const Means& means, double share,
                    ModelParts& model) {
  const Index held = std::ssize(forecasts.rows);
  if (held == 0) return;
  const Index targets = rows.outputs();
  std::vector<double> errors;
  std::vector<double> logarithms;
  Sizes sizes{{.support_vectors = rows.vectors({})}, {}, {}};
  for (const Index row : forecasts.rows) sizes.weights.push_back(rows.find_weight(row));
  const double mean_weight =
      std::reduce(sizes.weights.begin(), sizes.weights.end()) / to_double(held);
  for (double& weight : sizes.weights) weight /= mean_weight;
  const auto mean_of_last = [&](const std::vector<double>& values) {
    return dot(&values[values.size() - held], sizes.weights.data(), held) / to_double(held);
  };
  for (Index t = 0; t < targets; ++t) {
    for (Index k = 0; k < held; ++k)
      errors.push_back(
          std::abs(rows.targets(forecasts.rows[k])[t] - forecasts.outputs[k * targets + t]));
    // An error that happens to be nearly 0 must not count as a very small size.
    const double floor = 0.2 * mean_of_last(errors) + 1e-100;
    for (Index k = 0; k < held; ++k) logarithms.push_back(std::log(errors[t * held + k] + floor));
    sizes.model.intercepts.push_back(mean_of_last(logarithms));
    sizes.logarithms.insert(sizes.logarithms.end(), held, sizes.model.intercepts.back());
  }

  const Limits limits = means.left(share);
  Index count = std::min(
      {held, most_fitted, limits.evaluations.value_or(held * held * targets) / held / targets});
  while (count > 0 && 3 * Cholesky::bytes(count) > limits.memory_bytes.value_or(Index{1} << 40))
    count /= 2;
  try {
    Meter meter(means.meter, limits);
    if (count > 1)
      fit_sizes(rows, forecasts, logarithms, model.problem.kernel, count, meter, sizes);
  } catch (const Interrupted&) {  // Every row then has the same size.
  }
  for (std::size_t k = 0; k < errors.size(); ++k) errors[k] /= std::exp(sizes.logarithms[k]);
  Insight& insight = model.insight.value();
  for (Index t = 0; t < targets; ++t) {
    std::ranges::copy(evenly_weighted(std::span(errors).subspan(t * held, held), sizes.weights),
                      std::back_inserter(insight.errors));
  }
  insight.spread = std::move(sizes.model);
}

}  // namespace mercer::automatic

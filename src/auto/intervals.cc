// Split conformal prediction (Lei, G'Sell, Rinaldo, Tibshirani and Wasserman 2018), with each error
// divided by the size that is usual at its row.
//
// Ridge regression on the logarithms of some held-out errors gives that size. Each of those rows is
// then judged by the size that the others give it, so that its own error has no say.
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
  for (const Index i : fitted) factor.rows()[i][i] += smoothing;
  factor.factor([&] { meter.check(); });
  const std::vector<double> pivots = factor.inverse_diagonal([&] { meter.check(); });

  Sizes found = sizes;
  for (Index t = 0; t < rows.outputs(); ++t) {
    const double* own = &logarithms[t * held];
    std::vector<double> a(own, own + count);
    for (double& value : a) value -= found.model.intercepts[t];
    factor.solve(a.data());
    for (const Index i : fitted) found.logarithms[t * held + i] = own[i] - a[i] / pivots[i];
    const Product rest = gram.product(Indices(all).subspan(count), fitted, a, Precision::float64);
    for (Index i = count; i < held; ++i) found.logarithms[t * held + i] += rest.values[i - count];
    found.model.coefficients.insert(found.model.coefficients.end(), a.begin(), a.end());
  }
  found.model.support = gather(forecasts.rows, fitted);
  found.model.support_vectors = rows.vectors(found.model.support);
  sizes = std::move(found);
}

}  // namespace

void measure_errors(const Rows& rows, const Forecasts& forecasts, const Means& means, double share,
                    ModelParts& model) {
  const Index held = std::ssize(forecasts.rows);
  if (held == 0) return;
  const Index targets = rows.outputs();
  std::vector<double> errors;
  std::vector<double> logarithms;
  Sizes sizes{{.support_vectors = rows.vectors({})}, {}};
  for (Index t = 0; t < targets; ++t) {
    for (Index k = 0; k < held; ++k)
      errors.push_back(
          std::abs(rows.targets(forecasts.rows[k])[t] - forecasts.outputs[k * targets + t]));
    // An error that happens to be nearly 0 must not count as a very small size.
    const double floor =
        0.2 * std::reduce(errors.end() - held, errors.end()) / to_double(held) + 1e-100;
    for (Index k = 0; k < held; ++k) logarithms.push_back(std::log(errors[t * held + k] + floor));
    sizes.model.intercepts.push_back(std::reduce(logarithms.end() - held, logarithms.end()) /
                                     to_double(held));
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
  for (Index t = 0; t < targets; ++t)
    std::sort(errors.begin() + t * held, errors.begin() + (t + 1) * held);
  model.insight.value().spread = std::move(sizes.model);
  model.insight.value().errors = std::move(errors);
}

}  // namespace mercer::automatic

#include "auto/machine.h"

#include <mercer/errors.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "compute/evenly_spaced.h"
#include "compute/random.h"
#include "data/matrix_rows.h"
#include "fit/fit.h"
#include "learning/learn.h"
#include "learning/parameters.h"
#include "training/limits.h"

namespace mercer::automatic {
namespace {

/// An exact fit of more rows takes longer than it is worth, and cells of this size take its place.
constexpr Index most_exact_rows = 40'000;
constexpr Index cell_rows = 8192;
/// The leave-one-out error of so few is easily overfitted, and their likelihood is not.
constexpr Index few_rows = 1500;
/// Of a factor's distances: columns that make up less than this between them are not worth their
/// time.
constexpr double idle_share = 0.01;

/// The factor without its least important columns. It has a gamma for each, and no map.
Factor without_idle_columns(const Factor& factor, const MatrixView& x, Indices sample) {
  const DenseMatrix features = learning::features_of(factor, x, sample);
  std::vector<double> sizes(features.columns());
  for (Index i = 1; i < features.rows(); ++i) {
    for (Index f = 0; f < features.columns(); ++f)
      sizes[f] += std::pow(features[i][f] - features[i - 1][f], 2);
  }
  // Roots do justice to a column that is nearly always the same, but tells much where it is not.
  for (double& size : sizes) size = std::sqrt(size);
  std::vector<Index> order = all_indices(features.columns());
  std::ranges::stable_sort(order, std::greater(), [&](Index f) { return sizes[f]; });
  double spare = idle_share * std::reduce(sizes.begin(), sizes.end());
  while (order.size() > 1 && (spare -= sizes[order.back()]) >= 0) order.pop_back();
  std::ranges::sort(order);
  return {factor.kernel, order, gather(factor.warps, order), {}, gather(factor.gammas, order)};
}

/// A warp ends where its sample did. It goes on at its last slope to the table's own extremes, but
/// no further than would set a wild value far from all the others.
void extend_warps(Factor& factor, const MatrixView& x, Indices rows) {
  constexpr double most_pieces = 4;
  for (std::size_t f = 0; f < factor.warps.size(); ++f) {
    auto& [knots, values] = factor.warps[f];
    if (knots.empty()) continue;
    const auto [least, most] = std::ranges::minmax(rows | std::views::transform([&](Index row) {
                                                     return value_at(x, row, factor.columns[f]);
                                                   }));
    const auto continued = [&](double to, std::size_t end, std::size_t inner) {
      const double pieces = (to / 2 - knots[end] / 2) / (knots[end] / 2 - knots[inner] / 2);
      return values[end] + std::min(pieces, most_pieces) * (values[end] - values[inner]);
    };
    if (most > knots.back()) {
      values.push_back(continued(most, knots.size() - 1, knots.size() - 2));
      knots.push_back(most);
    }
    if (least < knots.front()) {
      values.insert(values.begin(), continued(least, 0, 1));
      knots.insert(knots.begin(), least);
    }
  }
}

/// For ridge's residual. A twentieth of the model's own error adds about a thousandth to that.
double tolerance_for(const LearnedKernel& learned) {
  return std::clamp(learned.batch_error.value_or(0.1) / 20, 1e-4, 0.02);
}

/// The kernel was learned as a Gaussian process with noise of variance alpha. This C is that of
/// Laplace noise of a like size.
double c_for_absolute_loss(const Rows& rows, double alpha) {
  double mean_weight = 0;
  for (Index row = 0; row < rows.rows(); ++row)
    mean_weight += std::max(0.0, rows.find_weight(row)) / to_double(rows.total_weighted());
  return 1 / std::sqrt(2 * alpha * mean_weight);
}

std::vector<Index> rows_with_weight(const Rows& rows) {
  std::vector<Index> weighted = all_indices(rows.rows());
  std::erase_if(weighted, [&](Index row) { return !(rows.find_weight(row) > 0); });
  return weighted;
}

}  // namespace

Limits Means::left(double share) const {
  const std::optional<double> seconds = meter.seconds_left();
  return {share_of(meter.evaluations_left(), share), limits.rank,
          seconds ? std::optional(share * std::max(0.0, *seconds)) : std::nullopt,
          limits.memory_bytes};
}

Predictor Means::predictor(const ModelParts& model) const {
  const Index most = limits.memory_bytes.value_or(Index{1} << 30) / 4;
  return Predictor(model,
                   Predictor::packed_bytes(model) > most ? std::optional(most) : std::nullopt);
}

/// The Laplacian suits steps and categories, and the Gaussian smooth functions.
LearnedKernel learn_for(const Rows& rows, const Targets& y, const Means& means, double share) {
  const Rows own(rows.x(), y, rows.problem());
  LearningOptions options{.classifies = rows.classifies(), .seed = means.seed};
  // Fewer rows are learned from several times, and smaller batches keep that from taking longer.
  options.batch = std::clamp(own.total_weighted() / 10, options.batch / 2, options.batch);
  if (own.total_weighted() <= few_rows) {
    options.criterion = Criterion::marginal_likelihood;
    options.steps = 2 * options.steps / 3;
  }
  constexpr Index times_longer_if_allowed = 4;
  if (means.limits.seconds) options.steps *= times_longer_if_allowed;
  const Limits limits = means.left(share);
  Meter meter(means.meter, limits, means.execution);
  LearnedKernel learned = learning::learn(own, Laplacian{} + Gaussian{}, options, limits, meter);

  const Composite& whole = std::get<Composite>(learned.kernel);
  const std::vector<Index> weighted = rows_with_weight(own);
  std::vector<Index> sample =
      evenly_spaced(weighted, std::clamp<Index>((1 << 17) / rows.x().columns(), 64, 4096));
  Random(means.seed).shuffle(sample);
  std::vector<Factor> factors;
  for (const Factor& factor : whole.factors()) {
    factors.push_back(without_idle_columns(factor, rows.x(), sample));
    extend_warps(factors.back(), rows.x(), weighted);
  }
  learned.kernel = Composite(std::move(factors), whole.terms());
  return learned;
}

Model fit_with(const Rows& rows, const Targets& y, const LearnedKernel& learned, const Means& means,
               double share, const Model* start) {
  Problem problem = rows.problem();
  problem.kernel = learned.kernel;
  const bool is_linear = std::holds_alternative<Linear>(learned.kernel);
  if (is_linear) problem.loss = Squared{};
  const bool is_ridge = std::holds_alternative<Squared>(problem.loss);
  if (is_ridge) problem.alpha = {learned.alpha};
  if (!is_ridge) problem.c = c_for_absolute_loss(rows, learned.alpha);
  const Limits limits = means.left(share);
  const bool is_limited = limits.evaluations || limits.seconds || limits.rank;
  const bool is_large = !is_linear && rows.total_weighted() > most_exact_rows;
  Options options{.tolerance = tolerance_for(learned),
                  .seed = means.seed,
                  .threads = means.execution.threads,
                  .cancel = means.execution.cancel,
                  .progress = means.execution.progress,
                  .start = is_limited || is_large ? nullptr : start};
  Model model = is_large && !is_limited
                    ? fit_cells(rows.x(), y, problem, cell_rows, limits.memory_bytes, options)
                    : fit(rows.x(), y, problem, limits, options).model;
  if (model.parts().report.stop_reason == StopReason::cancelled) throw Cancelled();
  means.meter.count(model.parts().report.kernel_evaluations);
  return model;
}

}  // namespace mercer::automatic

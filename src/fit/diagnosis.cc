#include "fit/diagnosis.h"

#include <algorithm>

#include "compute/evenly_spaced.h"
#include "methods/linear_method.h"
#include "methods/nystrom/landmarks.h"

namespace mercer {

bool underfits(const FitContext& context, const Pool& pool, Index rows) {
  constexpr Index folds = 3;
  constexpr Index most_rows = 600;
  const TrainingSet& set = context.set;
  const Index all = context.footprint.facts().whole_rows;
  const Sample pooled = pool.sample();
  const Index size = std::ssize(pooled.rows);
  if (size < 4 * folds || 4 * rows > 3 * all || set.problem().lambda == 0) return false;
  std::vector<Index> places = all_indices(size);
  Random(context.options.seed).shuffle(places);
  places.resize(std::min(size, most_rows));

  Gram gram = pool.gram(context.meter);
  const Judge judge(set);
  // The losses of one fold's rows, at the λ that so many rows have with the problem's C.
  const auto losses = [&](Index fold, Index stood_for) {
    std::vector<Index> fitted;
    std::vector<Index> judged;
    for (Index k = 0; k < std::ssize(places); ++k)
      (k % folds == fold ? judged : fitted).push_back(places[k]);
    Sample sample{gather(pooled.rows, fitted), gather(pooled.weights, fitted)};
    const double factor = to_double(stood_for) / to_double(pool.seen()) * to_double(size) /
                          to_double(std::ssize(fitted));
    for (double& weight : sample.weights) weight *= factor;
    const RoughModel model(context, sample, gram.view(fitted, context.meter), nullptr,
                           5 * std::ssize(fitted));
    const std::vector<Index> support =
        gather(fitted, Indices(model.places).first(model.expansion.support.size()));
    std::vector<double> entries(support.size());
    std::vector<HeldOut> result;
    for (const Index place : judged) {
      gram.block<double>({&place, 1}, support, std::array{entries.data()});
      const Index row = pooled.rows[place];
      result.push_back({row, judge.loss(row, model.outputs(set, row, entries.data()))});
    }
    return result;
  };

  std::vector<HeldOut> usual;
  // What the rows gain by that λ. It gives up as soon as they have lost.
  const auto gain_by = [&](Index stood_for) {
    std::vector<HeldOut> gains;
    for (Index fold = 0; fold < folds && (fold == 0 || mean_error(set, gains).mean >= 0); ++fold) {
      if (usual.size() == gains.size())
        std::ranges::copy(losses(fold, rows), std::back_inserter(usual));
      for (const auto& [row, loss] : losses(fold, stood_for))
        gains.push_back({row, usual[gains.size()].error - loss});
    }
    return mean_error(set, gains);
  };
  // So few rows overfit at the problem's λ far more than the real sample would, so a step towards
  // it shows the gain more surely.
  const Index step = std::min(all, 6 * rows);
  const ErrorEstimate gain = gain_by(step);
  return gain.mean > std::max(1.5 * gain.standard_error, 0.05 * mean_error(set, usual).mean) &&
         (step == all || gain_by(all).mean > 0);
}

double unexplained_share(const FitContext& context, const Pool& pool, Index landmarks) {
  const Gram whole = pool.gram(context.meter);
  const std::vector<Index> some =
      evenly_spaced(all_indices(whole.size()), std::max<Index>(4 * landmarks, 256));
  Gram gram = whole.view(some, context.meter);
  const Index rank = std::min({landmarks, gram.size() / 2, Index{512}});
  const DesignRoom room =
      DesignRoom::resident(context.footprint, context.all_rows(), Cholesky::bytes);
  if (rank < 1 || !context.oracle.is_semidefinite() || !room.can_store(rank) ||
      PartialCholesky<double>::bytes(gram.size(), rank) >
          context.footprint.for_solvers(gram.size(), true)) {
    return 1;
  }
  const std::vector<Index> all = all_indices(gram.size());
  const double n = to_double(gram.size());
  const std::vector<double> means =
      gram.product(all, all, std::vector(all.size(), 1 / n), Precision::float64).values;
  PartialCholesky<double> factor(gram, rank, negligible_landmark);
  Random random(context.options.seed);
  while (factor.add_random(random) > 0) {
  }
  double variation = 0;
  double left = 0;
  for (const Index i : all) {
    variation += (gram.diagonal()[i] - means[i]) / n;
    left += factor.remainder(i) / (n - to_double(factor.rank()));
  }
  return variation > 0 ? left / variation : 1;
}

}  // namespace mercer

#include "fit/pilot.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "methods/landmarks.h"
#include "methods/linear_model.h"
#include "model/predictor.h"

namespace mercer {
namespace {

constexpr double trial_share = 0.04;
constexpr Index fewest_held_out = 60;

/// The pilot's cells are small, and are judged one by one. The final ones are larger and blended,
/// which takes about this share of their error away.
constexpr double cells_gain = 0.15;

/// The sub-sample's error at the whole budget, from those of its batches. On real data error falls
/// as a power of the budget, which lies between 0 and about these.
class Forecast {
 public:
  explicit Forecast(bool classifies) : classifies_(classifies) {}

  /// The batch was judged by a model that had cost that part of the budget.
  void add(ErrorEstimate error, double part) {
    const double rows = to_double(error.rows);
    rows_ += rows;
    hoped_ += rows * error.mean * std::pow(part, classifies_ ? 0.12 : 0.2);
    feared_ += rows * error.mean * std::pow(part, 0.03);
  }
  [[nodiscard]] double hoped() const { return hoped_ / rows_; }
  [[nodiscard]] double feared() const { return feared_ / rows_; }
  /// As a factor: about two standard errors.
  [[nodiscard]] double doubt() const {
    return 1 + 2 / std::sqrt(classifies_ ? feared_ : rows_ / 3);
  }

 private:
  bool classifies_;
  double rows_ = 0;
  double hoped_ = 0;
  double feared_ = 0;
};

/// The share of the kernel's variation about its mean that so many landmarks would leave out, or 1
/// if they cannot be had.
double unexplained_share(const FitContext& context, const Pool& pool, Index landmarks,
                         Meter& meter) {
  Gram gram = pool.gram(meter);
  const Index rank = std::min({landmarks, gram.size() / 2, Index{512}});
  const DesignPlan plan(context, context.all_rows(), Cholesky::bytes);
  if (!context.oracle.is_semidefinite() || !plan.can_store(rank) ||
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

/// What a sub-sample and Nyström's method could afford, and how near to the kernel the latter must
/// be.
struct Reach {
  Index rows;
  Index landmarks;
  double unexplained;
};

/// Looks, in the pool's own matrix and so for no evaluation, for the two reasons to use all the
/// rows in one model. Returns whether it found one.
bool diagnose(const FitContext& context, const Pool& pool, Reach reach, Verdict& verdict) {
  if (pool.seen() < 2 * fewest_held_out) return false;
  try {
    Meter meter(context.meter, 0.1);
    const auto error = [&](Index rows) {
      return mean_error(context.set, pool.cross_validate(rows, meter)).mean;
    };
    verdict.underfits = error(context.all_rows()) < 0.85 * error(reach.rows);
    verdict.is_low_rank = unexplained_share(context, pool, reach.landmarks, meter) <
                          (verdict.underfits ? 0.15 : reach.unexplained);
  } catch (const Interrupted&) {  // What it has found so far stands.
  }
  return verdict.underfits || verdict.is_low_rank;
}

}  // namespace

Verdict compare_by_budget(const FitContext& context, Pool& pool, CellFitter& cells) {
  const TrainingSet& set = context.set;
  const double budget = to_double(context.limits.evaluations.value_or(0));
  Verdict verdict;
  {
    // A dozen places show more than a few large cells would.
    const auto size = static_cast<Index>(std::sqrt(2 * trial_share * budget / 12));
    Meter trial(context.meter, trial_share + cells.cost_of_finding() / budget);
    verdict.cells = mean_error(
        set, cells.try_out(std::min({size, cells.size_for_budget(), Index{2000}}), trial));
  }
  if (verdict.cells.rows < fewest_held_out) return verdict;
  const double rival = (1 - cells_gain) * verdict.cells.mean;

  Meter third(context.meter, 1.0 / 3);
  const auto first = static_cast<Index>(std::sqrt(2 * budget) / 10);
  Forecast forecast(set.classifies());
  bool is_diagnosed = false;
  for (bool goes_on = pool.add(std::max(first, context.least_rows()), third);
       goes_on && !pool.has_seen_all();) {
    const double part = to_double(third.spent() + 1) / budget;
    goes_on = pool.add(std::max(fewest_held_out, pool.seen() / 2), third);
    const ErrorEstimate latest = mean_error(set, pool.held_out());
    if (latest.rows < std::max(fewest_held_out, verdict.sample.rows / 3)) break;
    verdict.sample = latest;
    forecast.add(latest, part);
    if (rival * forecast.doubt() < forecast.hoped()) {
      verdict.cells_share = 1;
      return verdict;
    }
    if (part < 0.04) continue;
    const Index landmarks = context.meter.evaluations_left().value_or(0) / context.all_rows();
    if (!std::exchange(is_diagnosed, true) &&
        diagnose(context, pool, {10 * first, landmarks, 0.05}, verdict)) {
      return verdict;
    }
    if (forecast.feared() * forecast.doubt() < 0.8 * rival) return verdict;
  }
  if (verdict.sample.rows == 0) return verdict;
  const double odds = std::pow(forecast.feared() / rival, 1.5);
  verdict.cells_share = odds > 0.95 ? std::min(odds / (1 + odds), 0.8) : 0;
  return verdict;
}

Verdict compare_by_effort(const FitContext& context, Subsampler& subsampler, CellFitter& cells) {
  const TrainingSet& set = context.set;
  const ModelParts& model = *subsampler.model();
  const Index sampled = model.report.rows_used;
  const Index least = context.oracle.is_expensive() ? 24 : 200;
  const Index size =
      context.limits.seconds ? std::max(least, sampled * sampled / context.all_rows()) : sampled;
  // Most of this goes on the top of the tree, which cells need anyway.
  Meter trial(context.meter, context.limits.evaluations ? trial_share : 4 * trial_share);
  std::vector<HeldOut> local = cells.try_out(std::min<Index>(size, 1500), trial);

  std::vector<bool> is_sampled(set.rows());
  for (const Index row : Indices(subsampler.sampler().order()).first(sampled))
    is_sampled[row] = true;
  std::erase_if(local, [&](const HeldOut& one) { return is_sampled[one.row]; });
  // Predicting them should cost no more than a tenth of what the model did.
  if (context.oracle.is_expensive())
    local.resize(std::min(std::ssize(local), std::max(fewest_held_out, sampled / 10)));
  if (std::ssize(local) < fewest_held_out) return {};
  std::ranges::sort(local, {}, &HeldOut::row);
  std::vector<Index> rows(local.size());
  std::ranges::transform(local, rows.begin(), &HeldOut::row);

  std::vector<HeldOut> global = local;
  const Judge judge(set);
  const auto take = [&](Index row, std::span<const double> values, auto /*variances*/) {
    std::vector<double> own(set.outputs_per_row());
    for (Index r = 0; r < std::ssize(own); ++r) {
      const Index output = set.output_of(set.class_of(row), r);
      own[r] = values[output] + model.intercepts[output];
    }
    global[std::ranges::lower_bound(rows, row) - rows.begin()].error = judge.error(row, own);
  };
  try {
    Meter judging(context.meter, 0.1);
    Predictor(model).evaluate(set.x(), rows, Precision::float64, judging, take);
  } catch (const Interrupted&) {
    return {};
  }
  Verdict verdict{mean_error(set, global), mean_error(set, local)};
  verdict.cells_share = (1 - cells_gain) * verdict.cells.mean < verdict.sample.mean ? 1 : 0;
  if (verdict.cells.mean < 0.8 * verdict.sample.mean || context.oracle.is_expensive())
    return verdict;

  // Without a budget, landmarks are worth their time only if a few leave next to nothing.
  Sampler& sampler = subsampler.sampler();
  Pool pool(context, sampler.order(),
            [&](Index row, Index seen) { return sampler.weight(row, seen); });
  Meter small(context.meter, trial_share);
  pool.add(std::max<Index>(450, context.least_rows()), small);
  diagnose(context, pool, {std::max(sampled, subsampler.reach().size), 128, 1e-3}, verdict);
  return verdict;
}

}  // namespace mercer

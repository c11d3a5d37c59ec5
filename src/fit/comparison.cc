#include "fit/comparison.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "fit/diagnosis.h"
#include "methods/linear_method.h"

namespace mercer {
namespace {

constexpr double trial_share = 0.04;
constexpr Index fewest_held_out = 60;
/// What the cells' own order of the rows and their tree hold while the sub-sample grows.
constexpr Index tree_bytes_per_row = 24;

/// The pilot's cells are small, and are judged one by one. The final ones are larger and blended,
/// which takes about this share of their error away.
constexpr double cells_gain = 0.15;
/// Their error falls as about this power of the rows, which is twice that of the budget below.
constexpr double density_power = 0.15;

/// What a sub-sample and Nyström's method could afford, and how near to the kernel the latter must
/// be.
struct Reach {
  Index rows;
  Index landmarks;
  double unexplained;
};

/// Looks for the reasons to prefer something to a plain sub-sample.
void diagnose(const FitContext& context, const Pool& pool, Reach reach, Evidence& evidence) {
  if (pool.seen() == 0) return;
  try {
    Meter meter(context.meter, 0.1);
    const FitContext own = context.with(meter);
    evidence.underfits = underfits(own, pool, reach.rows);
    evidence.is_low_rank =
        pool.seen() >= 2 * fewest_held_out && unexplained_share(own, pool, reach.landmarks) <
                                                  (evidence.underfits ? 0.15 : reach.unexplained);
  } catch (const Interrupted&) {  // What it has found so far stands.
  }
}

}  // namespace

Comparison::Comparison(const FitContext& context, Index rival_rows)
    : context_(context),
      rival_rows_(rival_rows),
      cells_sizes_(spec_of(Method::cells).size(context.footprint, context.limits, context.options)),
      sample_limits_(context.limits),
      sample_footprint_(context.footprint.divided(1, tree_bytes_per_row * cells_sizes_.rows.size)) {
  cells_sizes_.rows.cap(rival_rows, any_limit(context.limits));
  // A sub-sample might take the whole of a piece, and leave no row to judge it by.
  const Index rows = context.all_rows();
  if (rows < rival_rows) sample_limits_.rank = rows - std::min(rows / 5, rival_rows - rows);
  subsampler_.emplace(FitContext{context.set, sample_limits_, context.options, sample_footprint_,
                                 context.oracle, context.meter, context.start, context.journal});
}

Evidence Comparison::run() {
  Subsampler& subsampler = subsampler_.value();
  if (Pool* pool = subsampler.pool()) {
    if (start_cells()) compare_by_budget(*pool, cells_.value());
    if (evidence_.inconclusive && !evidence_.underfits) {
      pool->grow(context_.meter);
      diagnose(context_, *pool, {pool->seen(), 0, 0}, evidence_);
    }
    return evidence_;
  }
  {
    Meter pilot(context_.meter, 0.06);
    subsampler.run(context_.limits.seconds ? pilot : context_.meter);
  }
  if (subsampler.model() == nullptr) return {Why::no_pilot_model};
  if (subsampler.reach().limit == StopReason::converged) return {Why::seemed_in_reach};
  if (start_cells()) compare_by_effort(subsampler, cells_.value());
  return evidence_;
}

Fitted Comparison::finish_sample(bool grows) {
  // A solve on all the rows that the pilot's time cut short is worth finishing, whatever it found.
  const Fitted* so_far = subsampler_.value().model();
  const bool is_unfinished = so_far != nullptr && so_far->report.method == Method::exact &&
                             is_interruption(so_far->report.stop_reason);
  if (grows && evidence_.underfits) subsampler_.value().keep_lambda();
  if (grows || is_unfinished) subsampler_.value().run(context_.meter);
  Fitted sample = subsampler_.value().finish();
  subsampler_.reset();
  return sample;
}

bool Comparison::start_cells() {
  if (rival_rows_ == 0) return false;
  // A cell holds only some of the classes, unless there is no memory for a model of them all.
  if (cells_sizes_.width.size >=
      (cells_sizes_.width.limit == StopReason::budget ? 2 : context_.least_rows())) {
    cells_.emplace(context_, cells_sizes_);
  } else if (cells_sizes_.width.limit == StopReason::memory_limit) {
    evidence_.inconclusive = Why::small_memory;
  }
  return cells_.has_value();
}

void Comparison::take_cells_error(std::span<const HeldOut> held_out) {
  // A budget or a deadline pays for more rows with smaller cells, which gains nothing to count on.
  const bool is_effort_limited = context_.limits.evaluations || context_.limits.seconds;
  const double density =
      is_effort_limited ? 1
                        : std::min(1.0, to_double(cells_.value().rows()) / to_double(rival_rows_));
  evidence_.cells = smoothed_error(context_.set, held_out);
  evidence_.cells_forecast =
      (1 - cells_gain) * std::pow(density, density_power) * evidence_.cells.mean;
}

void Comparison::forecast(const LearningCurve& curve, double part, double cells_growth) {
  evidence_.sample_so_far = curve.error_at(part);
  evidence_.sample_grown = curve.error_at(1);
  // A cell's error falls with its rows more slowly than a sub-sample's does with its entries.
  evidence_.cells_forecast = curve.scaled(
      evidence_.cells.mean, (1 - cells_gain) * std::pow(cells_growth, 0.6 * curve.slope()));
  // The cells' rows come from a few places, and so say less than as many scattered ones.
  evidence_.doubt =
      std::exp(1.5 * std::sqrt(curve.variance_at(1) + 3 * curve.noise_in(evidence_.cells)));
}

void Comparison::forecast_at_deadline(double sample_growth, Index tried) {
  LearningCurve curve(context_.set.classifies());
  const double rows = to_double(cells_.value().rows());
  const double reach =
      std::max(1.0, sample_growth) * to_double(subsampler_.value().model()->report.rows_used);
  const double part = std::min(1.0, 1 / (sample_growth * sample_growth));
  curve.add(part, evidence_.sample);
  forecast(curve, part, std::max(1.0, reach * reach / rows / to_double(tried)));
  evidence_.doubt = 1;

  // A cell that the deadline leaves unfitted is a constant, so cells on fewer rows do far better.
  const double timely =
      0.7 * context_.meter.seconds_left().value_or(0) / cells_.value().seconds_to_fit();
  if (!(timely < 1)) return;
  cells_sizes_.rows.cap(std::max(context_.least_rows(), static_cast<Index>(timely * rows)),
                        StopReason::time_limit);
  cells_.emplace(context_, cells_sizes_);
  evidence_.cells_forecast =
      curve.scaled(evidence_.cells_forecast, std::pow(timely, 2 * curve.slope()));
}

void Comparison::compare_by_budget(Pool& pool, CellFitter& cells) {
  const double budget = to_double(context_.limits.evaluations.value_or(0));
  // A dozen places show more than a few large cells would.
  const Index tried = std::min({static_cast<Index>(std::sqrt(2 * trial_share * budget / 12)),
                                cells.size_for_budget(), Index{2000}});
  {
    Meter trial(context_.meter, trial_share + cells.cost_of_finding() / budget);
    take_cells_error(cells.try_out(tried, trial));
  }
  if (evidence_.cells.rows < fewest_held_out) return;

  Meter third(context_.meter, 1.0 / 3);
  const auto first = static_cast<Index>(std::sqrt(2 * budget) / 10);
  LearningCurve curve(context_.set.classifies());
  bool is_diagnosed = false;
  evidence_.can_blend = true;
  for (bool has_room = pool.add(std::max(first, context_.least_rows()), third);
       has_room && !pool.has_seen_all();) {
    const double part = to_double(third.spent() + 1) / budget;
    has_room = pool.add(std::max(fewest_held_out, pool.seen() / 2), third);
    const ErrorEstimate latest = smoothed_error(context_.set, pool.held_out());
    if (latest.rows < std::max(fewest_held_out, evidence_.sample.rows / 3)) return;
    curve.add(part, latest);
    evidence_.inconclusive.reset();
    evidence_.sample = latest;
    forecast(
        curve, to_double(third.spent()) / budget,
        cells.size_for(context_.meter.evaluations_left().value_or(0)) / (0.75 * to_double(tried)));
    // A pool's entries grow more slowly than the square of its rows.
    const double reach =
        to_double(pool.seen()) * std::pow(budget / to_double(third.spent() + 1), 0.55);
    const double growth = std::pow(to_double(rival_rows_) / to_double(pool.seen()), 0.75);
    const auto pooled = static_cast<Index>(growth * to_double(pool.gram(third).size()));
    if (reach >= to_double(rival_rows_) &&
        sample_footprint_.can_retain(pooled, Precision::float32)) {
      evidence_.inconclusive = Why::seemed_in_reach;
      return;
    }
    if (part < 0.04 && !evidence_.favours_cells()) continue;
    if (!std::exchange(is_diagnosed, true)) {
      const Index left = context_.meter.evaluations_left().value_or(0);
      const Index landmarks =
          evidence_.favours_cells() ? 0 : timely_rank(context_.footprint, left, 1);
      diagnose(context_, pool, {10 * first, landmarks, 0.05}, evidence_);
      if (evidence_.is_low_rank) return;
      if (evidence_.underfits) {
        subsampler_.value().keep_lambda();
        curve = LearningCurve(context_.set.classifies());
        continue;
      }
    }
    if (evidence_.favours_cells()) return;
    if (evidence_.sample_grown * evidence_.doubt < evidence_.cells_forecast) return;
  }
}

void Comparison::compare_by_effort(Subsampler& subsampler, CellFitter& cells) {
  const TrainingSet& set = context_.set;
  const bool is_expensive = context_.oracle.is_expensive();
  const ModelParts& model = *subsampler.model();
  const Index sampled = model.report.rows_used;
  const Index size =
      context_.limits.seconds
          ? std::max<Index>(is_expensive ? 24 : 200, sampled * sampled / context_.all_rows())
          : sampled;
  // Most of this goes on the top of the tree, which cells need anyway.
  Meter trial(context_.meter, context_.limits.evaluations ? trial_share : 4 * trial_share);
  std::vector<HeldOut> local = cells.try_out(std::min<Index>(size, 1500), trial);

  std::vector<bool> is_sampled(set.rows());
  for (const Index row : Indices(subsampler.sampler().order()).first(sampled))
    is_sampled[row] = true;
  std::erase_if(local, [&](const HeldOut& one) { return is_sampled[one.row]; });
  // Predicting them should cost no more than a tenth of what the model did.
  if (is_expensive)
    local.resize(std::min(std::ssize(local), std::max(fewest_held_out, sampled / 10)));
  if (std::ssize(local) < fewest_held_out) return;

  std::vector<Index> rows(local.size());
  std::ranges::transform(local, rows.begin(), &HeldOut::row);
  try {
    Meter judging(context_.meter, 0.1);
    evidence_.sample = smoothed_error(set, errors_at(Predictor(model), set, rows, judging));
  } catch (const Interrupted&) {
    return;
  }
  take_cells_error(local);
  evidence_.inconclusive.reset();
  evidence_.sample_grown = evidence_.sample_so_far = evidence_.sample.mean;
  if (context_.limits.seconds)
    forecast_at_deadline(to_double(subsampler.reach().size) / to_double(sampled), size);
  if (evidence_.cells_forecast < (1 - cells_gain) * 0.8 * evidence_.sample_grown || is_expensive)
    return;

  // Without a budget, landmarks are worth their time only if a few leave next to nothing.
  Sampler& sampler = subsampler.sampler();
  Pool pool(context_, sampler.order(),
            [&](Index row, Index seen) { return sampler.weight(row, seen); });
  Meter small(context_.meter, trial_share);
  pool.add(std::max<Index>(450, context_.least_rows()), small);
  diagnose(context_, pool, {std::max(sampled, subsampler.reach().size), 128, 1e-3}, evidence_);
}

}  // namespace mercer

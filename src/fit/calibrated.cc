#include "fit/calibrated.h"

#include <algorithm>

#include "compute/buffer.h"
#include "compute/random.h"
#include "evaluate/calibrator.h"
#include "evaluate/claims.h"
#include "fit/run.h"

namespace mercer {
namespace {

/// Some rows of this rank's shard that are held out, and what a model makes of them.
class HeldOutRows {
 public:
  /// It takes one row at random from each run of at least five of a class, but never a class's
  /// first.
  explicit HeldOutRows(const Job& job) : job_(job), calibrator_(job.rows) {
    constexpr Index least_run = 5;
    const Index bytes_per_row = (2 * Index{sizeof(HeldOutValue)} + 8) * rows_.outputs_per_row();
    const Index most = std::min(std::max<Index>(2000, 200 * rows_.class_count()),
                                job.footprint().limit() / 4 / bytes_per_row + 1);
    const Index run = std::max(least_run, ceil_div(job.facts.rows, most));
    Random random(~job.options.seed + job.comm().rank());
    const auto below = [&](Index count) {
      return static_cast<Index>(random.uniform() * to_double(count));
    };
    std::vector<Index> seen(rows_.class_count());
    std::vector<Index> next(seen.size());
    for (Index& place : next) place = least_run - 1 + below(run - least_run + 1);
    for (Index row = 0; row < rows_.rows(); ++row) {
      const Index own = rows_.find_class(row);
      if (!(rows_.weight_in(own, row) > 0) || seen[own]++ < next[own]) continue;
      held_.push_back(row);
      next[own] = round_up(seen[own], run) + below(run);
    }
    count_ = job.comm().sum(std::ssize(held_));
  }

  [[nodiscard]] Index count() const { return count_; }

  /// Fits the other rows, with that share of what the job has left, and scores these with the rest.
  [[nodiscard]] Fitted fit_others(const Job& job, double share) {
    const Rows others = rows_.weighted_by(
        [&](Index row) { return std::ranges::binary_search(held_, row) ? 0 : 1; });
    Options options = job.options;
    options.certified = options.probabilities = false;
    // The exact method would stop far from its solution, which has other outputs.
    if (options.method == Method::exact) options.method = Method::automatic;
    const Limits limits = job.left(share);
    Meter meter(job.meter, limits);
    Job part = job.on(others).within(limits, meter).with(options);
    part.start = nullptr;
    part.facts.start.reset();
    Fitted fitted = run(part);
    if (fitted.report.rows_used > 0) score(job, fitted);
    return fitted;
  }

  void calibrate(Fitted& fitted) const {
    calibrator_.finish(fitted);
    fitted.outcome.calibration.scored_rows = scored_;
  }

 private:
  /// In batches, for as long as the limits allow.
  void score(const Job& job, const ModelParts& model) {
    const Comm& comm = job.comm();
    const Predictor predictor(model, job.bytes_to_predict(model));
    const Judge judge(rows_);
    // A one-class model grows with its rows, of which the real one has more.
    const double all = to_double(job_.facts.rows);
    const double growth = rows_.is_one_class() ? all / (all - to_double(count_)) : 1;
    const std::vector<Index> order = scoring_order();
    Meter meter(job.meter, Meter::Allowance{job.left().evaluations.value_or(0) / comm.size()});
    std::vector<Scores> scores(rows_.outputs());
    try {
      for (Indices left = order; !left.empty();) {
        const Indices batch = left.first(std::min(8 + scored_ / 4, std::ssize(left)));
        const std::vector<double> outputs = outputs_at(predictor, rows_.x(), batch, meter);
        for (Index k = 0; k < std::ssize(batch); ++k) {
          for (Index r = 0; r < rows_.outputs_per_row(); ++r) {
            const Index output = rows_.output_of(rows_.find_class(batch[k]), r);
            scores[output].push_back({growth * outputs[k * rows_.outputs() + output],
                                      judge.target(batch[k], r), calibrator_.frequency(batch[k])});
          }
        }
        scored_ += std::ssize(batch);
        left = left.subspan(batch.size());
      }
    } catch (const Interrupted&) {  // The rows so far are the calibration's.
    }
    scored_ = comm.sum(scored_);
    for (Index output = 0; output < rows_.outputs(); ++output) {
      calibrator_.take(output, comm.gather_all<HeldOutValue>(scores[output]));
    }
  }

  /// Random, but the first few of them have each class in its proportion.
  [[nodiscard]] std::vector<Index> scoring_order() const {
    std::vector<Index> order = held_;
    Random(job_.options.seed).shuffle(order);
    std::vector<double> sizes(rows_.class_count());
    std::vector<double> seen(sizes.size());
    for (const Index row : order) ++sizes[rows_.find_class(row)];
    std::vector<std::pair<double, Index>> places;
    for (const Index row : order) {
      const Index own = rows_.find_class(row);
      places.emplace_back((++seen[own] - 0.5) / sizes[own], row);
    }
    std::ranges::sort(places);
    std::ranges::transform(places, order.begin(), &std::pair<double, Index>::second);
    return order;
  }

  const Job& job_;
  const Rows& rows_ = job_.rows;
  Calibrator calibrator_;
  std::vector<Index> held_;  ///< Rising.
  Index count_ = 0;          ///< These two are of all the ranks.
  Index scored_ = 0;
};

}  // namespace

Fitted fit_sparing_rows(const Job& job) {
  HeldOutRows held_out(job);
  Fitted fitted = held_out.fit_others(job, 0.85);
  Why& why = fitted.outcome.choice.why;
  if (fitted.report.method == Method::exact && why != Why::asked) why = Why::spares_rows;
  withdraw_claims(fitted, fitted.report.stop_reason == StopReason::rank ? StopReason::rank
                                                                        : any_limit(job.limits));
  held_out.calibrate(fitted);
  fitted.outcome.calibration.spared_rows = held_out.count();
  return fitted;
}

Fitted fit_after_trial(const Job& job, std::optional<Fitted> real) {
  HeldOutRows held_out(job);
  if (held_out.count() > 0) {
    const Limits limits = job.left(0.2);
    Meter meter(job.meter, limits);
    std::ignore = held_out.fit_others(job.within(limits, meter), 0.6);
  }
  Options options = job.options;
  options.probabilities = false;
  if (!real) real = run(job.with(options));
  held_out.calibrate(*real);
  return std::move(*real);
}

}  // namespace mercer

#include "fit/rehearsal.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "methods/subsample.h"

namespace mercer {
namespace {

/// The forecast is from samples of 1/2^k of the rows, for k from the first to the last of these.
constexpr int most_halvings = 6;
constexpr int fewest_halvings = 2;

/// Twice the rows take between twice and four times the entries. The factor falls as the rows grow,
/// so one that is seen on a sample is taken to be at most this.
constexpr double least_growth = 2;
constexpr double most_growth = 3.46;

/// For each k, the factor by which a forecast may be too high, as it was on the benchmark problems.
/// From a quarter of the rows it is within 0.7 to 1.2 of the truth.
constexpr auto doubts = std::to_array<double>({1, 1, 1.2, 1.7, 6, 8, 10});

/// The share of the budget that samples may take. A budget of 1.3 times the exact fit's entries
/// thus leaves it enough.
constexpr double most_to_spend = 0.21;

class Rehearsal {
 public:
  explicit Rehearsal(const FitContext& context)
      : context_(context), sampler_(context.set, context.options.seed) {}

  [[nodiscard]] bool finds_budget_enough(Rehearsed& found) {
    const Index all = context_.all_rows();
    // Each of such pairs computes its own matrix once, and a sample's would take as long to start.
    if (context_.footprint.facts().has_tiny_pairs()) return left() >= 1.2 * to_double(all * all);
    // The solver of each pair of classes takes as long to start as to compute some thousands of
    // entries.
    const Index fewest_rows =
        std::min(all >> fewest_halvings, 32 * std::max<Index>(context_.set.class_count(), 2));
    if (fewest_rows < std::max<Index>(48, context_.least_rows())) return false;
    const double budget = left();
    double before = 0;
    for (int k = most_halvings; k >= fewest_halvings; --k) {
      if (all >> k < fewest_rows) continue;
      const double allowed = left() / std::pow(least_growth, k);
      const double least =
          before > 0 ? least_growth * before : to_double((all >> k) * fewest_rows) / 2;
      const std::optional<double> cost = least <= allowed ? run(k, allowed) : std::nullopt;
      if (!cost) return false;
      const double growth =
          before > 0 ? std::clamp(*cost / before, least_growth, most_growth) : most_growth;
      found = {*cost * std::pow(growth, k), doubts.at(k)};
      const double enough_for = left() / share_needed();
      if (k == fewest_halvings || budget - left() + growth * *cost > most_to_spend * budget) {
        return enough_for >= found.entries;
      }
      if (enough_for >= *cost * std::pow(4, k)) return true;
      if (before > 0 && enough_for < found.entries / found.doubt) return false;
      before = *cost;
    }
    return false;
  }

 private:
  /// Of the exact fit's entries, for it to be worth trying. A solve that is stopped with two thirds
  /// of them has only its last digits to settle, but class pairs are solved in turn, and a gap is
  /// all or nothing.
  [[nodiscard]] double share_needed() const {
    return context_.options.certified ? 1.3 : context_.set.class_count() > 2 ? 0.85 : 0.65;
  }

  [[nodiscard]] double left() const {
    return to_double(context_.meter.evaluations_left().value_or(0));
  }

  /// The entries that 1/2^k of the rows take, unless they are more than is allowed.
  std::optional<double> run(int k, double allowed) {
    Meter meter(context_.meter, Meter::Allowance{static_cast<Index>(allowed)});
    FitContext own = context_.with(meter);
    own.journal = {};  // A solve that resumed would seem cheap.
    ExactFit fit = fit_ignoring_budget(own, sampler_.take(context_.all_rows() >> k),
                                       {.is_last_resort = false, .scale = Index{1} << k});
    if (is_interruption(fit.model.report.stop_reason)) return std::nullopt;
    // Entries that a smaller sample left in the memo were free.
    spent_ = to_double(meter.spent()) + (context_.oracle.is_expensive() ? spent_ : 0);
    return spent_;
  }

  const FitContext& context_;
  Sampler sampler_;
  double spent_ = 0;
};

std::optional<Fitted> try_before_deadline(const FitContext& context) {
  Subsampler subsampler(context);
  {
    Meter pilot(context.meter, 0.04);
    subsampler.run(pilot);
  }
  if (subsampler.model() == nullptr || subsampler.reach().limit != StopReason::converged) {
    return std::nullopt;
  }
  subsampler.run(context.meter);
  return subsampler.finish();
}

}  // namespace

std::optional<Fitted> try_exact(const FitContext& context, Rehearsed& found) {
  if (context.limits.seconds) return try_before_deadline(context);
  if (!Rehearsal(context).finds_budget_enough(found)) return std::nullopt;
  return fit_at_full_speed(context, context.all_rows());
}

Fitted fit_at_full_speed(const FitContext& context, Index rows) {
  const TrainingSet& set = context.set;
  Sampler sampler(set, context.options.seed);
  const Sample sample = sampler.take(rows);
  const bool takes_turns = set.outputs() > 1 && (set.classifies() || !set.is_ridge());
  constexpr double kept_for_the_last = 0.04;
  Meter first(context.meter, takes_turns ? 1 - kept_for_the_last : 1);
  ExactFit fit = fit_ignoring_budget(context.with(first), sample, {.start = context.start});
  if (fit.bounds && rows < context.all_rows()) {
    state_partial_bound(context, fit.bounds->lower / sampler.overweight(rows), fit.model.report);
  }
  if (!takes_turns || fit.unsolved.empty() || context.meter.interruption())
    return std::move(fit.model);

  // This solve shares what is left fairly among its outputs.
  const auto unsolved = to_double(std::ssize(fit.unsolved));
  const double each = to_double(first.spent()) / std::max(1.0, to_double(set.outputs()) - unsolved);
  const double share =
      to_double(context.meter.evaluations_left().value_or(0)) / (2 * each * unsolved + 1);
  const auto fewer = static_cast<Index>(std::min(0.9, std::sqrt(share)) * to_double(rows));
  const ExactFit rest = fit_exact(context, sampler.take(std::max(fewer, context.least_rows())),
                                  {.only = fit.unsolved});
  fall_back(set, sample, rest.model, fit);
  return std::move(fit.model);
}

void finish_exactly(const FitContext& context, Fitted& fitted) {
  const Index all = context.all_rows();
  const Index pass = all * std::ssize(fitted.support);
  if (context.meter.evaluations_left().value_or(pass) < pass) return;
  ExactFit exact = fit_exact(context, {context.set.weighted_rows()}, {.start = &fitted});
  if (!exact.bounds) return;
  if (is_interruption(exact.model.report.stop_reason) && !exact.bounds->is_nearly_solved()) return;
  exact.model.outcome.choice = fitted.outcome.choice;
  exact.model.outcome.calibration = fitted.outcome.calibration;
  exact.model.calibration = std::move(fitted.calibration);
  fitted = std::move(exact.model);
}

}  // namespace mercer

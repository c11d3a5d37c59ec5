#include "fit/rehearsal.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "fit/full_speed.h"
#include "methods/exact.h"
#include "methods/reach.h"
#include "solvers/box_plan.h"
#include "training/sampler.h"

namespace mercer {
namespace {

/// The forecast is from samples of 1/2^k of the rows, for k from the first to the last of these.
constexpr int most_halvings = 6;
constexpr int fewest_halvings = 2;

/// Twice the rows take between twice and four times the entries. The factor falls as the rows grow,
/// so one that is seen on a sample is taken to be at most this.
constexpr double most_growth = 3.46;

/// For each k, the factor by which a forecast of entries may be too high, as it was on the
/// benchmark problems. From a quarter of the rows it is within 0.7 to 1.2 of the truth.
constexpr auto doubts = std::to_array<double>({1, 1, 1.2, 1.7, 6, 8, 10});

class Rehearsal {
 public:
  explicit Rehearsal(const FitContext& context)
      : context_(context), sampler_(context.set, context.options.seed) {}

  [[nodiscard]] bool finds_limit_enough(Rehearsed& found) {
    const Facts& facts = context_.footprint.facts();
    const Index all = context_.all_rows();
    // The solver of each pair of classes takes as long to start as to compute some thousands of
    // entries.
    const Index fewest_rows = std::min(all >> fewest_halvings,
                                       facts.quickly_read(32 * std::max<Index>(facts.classes, 2)));
    if (facts.has_tiny_pairs() ||
        all >> fewest_halvings < std::max<Index>(48, context_.least_rows())) {
      // Each of such pairs computes its own matrix once, and a sample's would take as long to
      // start.
      return is_timed_ ? left() >= 2 * cost_of_solve(context_.footprint, all, all).seconds
                       : facts.has_tiny_pairs() && left() >= 1.2 * to_double(all * all);
    }
    const double limit = left();
    double before = 0;
    double seen = most_growth;
    for (int k = most_halvings; k >= fewest_halvings; --k) {
      if (all >> k < fewest_rows) continue;
      const double allowed = left() / std::pow(least_growth_, k);
      const double least = before > 0  ? 2 * before
                           : is_timed_ ? 0
                                       : to_double((all >> k) * fewest_rows) / 2;
      const std::optional<double> cost = least <= allowed ? run(k, allowed) : std::nullopt;
      if (!cost) return false;
      // As the factor in entries falls, one that is above the last is so by chance.
      const double last = is_timed_ ? most_growth : seen;
      if (before > 0) seen = std::clamp(*cost / before, least_growth_, most_growth);
      const double growth = std::min(seen, k == fewest_halvings ? last : most_growth);
      const double forecast = *cost * std::pow(growth, k);
      if (!is_timed_) {
        found = {forecast, doubts.at(k),
                 before > 0 ? found.least_budget : *cost * std::pow(least_growth_, k)};
      }
      const double enough_for = left() / share_needed();
      if (enough_for >= *cost * std::pow(4, k)) return true;
      if (k == fewest_halvings || limit - left() + growth * *cost > most_to_spend_ * limit) {
        return enough_for >= forecast;
      }
      if (before > 0 && enough_for < forecast / doubts.at(k)) return false;
      before = *cost;
    }
    return false;
  }

 private:
  /// Of the exact fit's cost, for it to be worth trying. A solve that is stopped with two thirds of
  /// its entries has only its last digits to settle. But class pairs are solved in turn, a gap is
  /// all or nothing, and a pace may change.
  [[nodiscard]] double share_needed() const {
    if (is_timed_ || context_.options.certified) return 1.2;
    // Steps over all the rows find the support vectors one by one, and have no good model until
    // the last is found. So this allows for the lowest forecasts.
    const bool is_one_round = context_.all_rows() <= most_rows_in_a_round &&
                              !context_.set.is_ridge() && !context_.oracle.is_expensive();
    if (is_one_round && context_.set.outputs() == 1) return 1.5;
    return context_.set.class_count() > 2 ? 0.85 : 0.65;
  }

  [[nodiscard]] double left() const { return left_in(context_.meter); }

  /// The cost of 1/2^k of the rows, unless that is more than is allowed.
  std::optional<double> run(int k, double allowed) {
    const Sample sample = sampler_.take(context_.all_rows() >> k);
    Meter meter(context_.meter, allowed / std::max(left(), allowed));
    FitContext own = context_.with(meter);
    own.journal = {};  // A solve that resumed would seem cheap.
    const ExactFit fit =
        fit_ignoring_budget(own, sample, {.is_last_resort = false, .scale = Index{1} << k});
    if (is_interruption(fit.model.report.stop_reason)) return std::nullopt;
    // Entries that a smaller sample left in the memo were free.
    spent_ = spent_by(meter) + (context_.oracle.is_expensive() ? spent_ : 0);
    return spent_;
  }

  const FitContext& context_;
  bool is_timed_ = context_.limits.seconds.has_value();
  /// Fixed costs make the time of small samples seem to grow more slowly than it will.
  double least_growth_ = is_timed_ ? 2.6 : 2;
  /// The share of the limit that samples may take. A budget of 1.3 times the exact fit's entries
  /// thus leaves it enough.
  double most_to_spend_ = is_timed_ ? 0.15 : 0.21;
  Sampler sampler_;
  double spent_ = 0;
};

}  // namespace

std::optional<Fitted> try_exact(const FitContext& context, Rehearsed& found) {
  if (!(left_in(context.meter) > 0) || !Rehearsal(context).finds_limit_enough(found))
    return std::nullopt;
  return fit_at_full_speed(context, context.all_rows());
}

}  // namespace mercer

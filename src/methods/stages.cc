#include "methods/stages.h"

#include <algorithm>
#include <cmath>

#include "methods/exact.h"

namespace mercer {

Ceiling Stages::reach(const Meter& meter) const {
  Ceiling rows{all_};
  rows.cap(context_.limits.rank, StopReason::rank);
  if (context_.limits.memory_bytes) {
    const Footprint& footprint = context_.footprint;
    rows.cap(largest(all_, [&](Index n) { return footprint.least(n) <= footprint.limit(); }),
             StopReason::memory_limit);
  }
  if (context_.set.is_closed_form()) return rows;
  if (const auto left = meter.evaluations_left()) cap_by_budget(rows, static_cast<double>(*left));
  if (meter.seconds_left() && !stages_.empty()) {
    rows.cap(largest(rows.size, [&](Index n) { return share_of_time(n, meter) <= 0.85; }),
             StopReason::time_limit);
  }
  return rows;
}

Index Stages::next_rows(Index reach, const Meter& meter) const {
  if (!meter.seconds_left() || context_.set.is_closed_form()) return reach;
  if (stages_.empty()) {
    // Nothing is known yet of how long a callback takes.
    const Index first =
        std::max<Index>(context_.oracle.is_expensive() ? 16 : 256, context_.least_rows());
    return reach <= 2 * first ? reach : first;
  }
  const auto last = static_cast<Index>(stages_.back().rows);
  if (reach <= 5 * last || share_of_time(reach, meter) < 0.05) return reach;
  return std::min(4 * last, reach / 3);
}

double Stages::certificate_cost(Index rows) const {
  const bool is_wanted = context_.options.certified && rows < all_;
  return is_wanted ? static_cast<double>(all_) * static_cast<double>(rows) : 0;
}

double Stages::certificate_seconds(Index rows) const {
  if (stages_.empty()) return 0;
  return certificate_cost(rows) * stages_.back().seconds / (1 + stages_.back().evaluations);
}

void Stages::cap_by_budget(Ceiling& rows, double left) const {
  const auto within = [&](auto cost) {
    const auto fits = [&](Index n) { return cost(n) + certificate_cost(n) <= left; };
    return fits(rows.size) ? rows.size : largest(rows.size, fits);
  };
  const auto by_passes = [&](double passes) {
    return within(
        [&](Index n) { return passes * static_cast<double>(n) * static_cast<double>(n); });
  };
  if (by_passes(ample_passes) == rows.size) return;

  const Index by_triangle =
      within([](Index n) { return static_cast<double>(Gram::triangle_cost(n)); });
  const Index retained =
      largest(by_triangle, [&](Index n) { return context_.footprint.can_retain(n); });
  if (retained == by_triangle) {
    rows.cap(retained, StopReason::budget);
    return;
  }
  // Memory is too short to spend the budget on one triangle. Solving without one takes an
  // unknown number of passes, so that is tried only with a model in hand, or with no other way.
  const bool may_gamble = !stages_.empty() || retained < context_.least_rows();
  Index streamed = may_gamble ? by_passes(context_.set.is_ridge() ? 40 : 3) : 0;
  // Where that gains little, it allows twice the passes that the last stage took. A sparse solution
  // takes far less than one.
  if (!stages_.empty() && !context_.set.is_ridge()) {
    const Stage& last = stages_.back();
    if (static_cast<double>(streamed) < 1.2 * last.rows && last.evaluations > 0)
      streamed = std::max(streamed, by_passes(2 * last.evaluations / (last.rows * last.rows)));
  }
  rows.cap(std::max(retained, streamed),
           context_.limits.memory_bytes ? StopReason::memory_limit : StopReason::budget);
}

/// Time grows as a power of the rows: the one last seen, within what the solvers can show.
double Stages::share_of_time(Index rows, const Meter& meter) const {
  const Stage& last = stages_.back();
  double power = last.was_factored ? 3 : context_.set.is_ridge() ? 2.3 : 2;
  if (stages_.size() > 1) {
    const Stage& before = stages_[stages_.size() - 2];
    const double seen = std::log(last.seconds / before.seconds) / std::log(last.rows / before.rows);
    power = std::clamp(seen, power, 3.0);
  }
  const double solving = last.seconds * std::pow(static_cast<double>(rows) / last.rows, power);
  return (solving + certificate_seconds(rows)) / meter.seconds_left().value_or(0);
}

}  // namespace mercer

#include "methods/growth.h"

#include <algorithm>
#include <cmath>

#include "compute/buffer.h"

namespace mercer {

void Growth::run(Meter& meter, const std::function<Ceiling()>& ceiling,
                 const std::function<bool(Index)>& stage, const Comm& comm) {
  for (bool wants_more = true; wants_more;) {
    const Ceiling most = agreed(comm, reach(ceiling(), meter));
    // A stage that has just spent a limit makes it look tighter than it was.
    if (limit_ == StopReason::converged || most.size > last_.size) limit_ = most.limit;
    const double gain = most.limit == StopReason::converged ? 1 : rule_.least_gain;
    if (most.size <= last_.size || to_double(most.size) < gain * to_double(last_.size)) return;

    const Index size = agreed(comm, {next_size(most.size, meter)}).size;
    const double started = meter.seconds();
    try {
      comm.together([&] { wants_more = stage(size); });
    } catch (const Interrupted& interruption) {
      limit_ = interruption.reason;
      was_interrupted_ = true;
      return;
    }
    record(size, meter.seconds() - started, size < most.size ? StopReason::time_limit : limit_);
  }
}

void Growth::record(Index size, double seconds, StopReason limit) {
  before_ = last_;
  last_ = {size, std::max(seconds, 1e-9)};
  limit_ = limit;
}

Ceiling Growth::reach(Ceiling ceiling, const Meter& meter) const {
  if (!meter.seconds_left() || last_.size == 0) return ceiling;
  ceiling.cap(static_cast<Index>(timely_step(meter) * to_double(last_.size)),
              StopReason::time_limit);
  return ceiling;
}

/// No solver takes more than the cube of its size, so a higher power is noise.
double Growth::power() const {
  if (before_.size == 0) return rule_.power;
  const double seen = std::log(last_.seconds / before_.seconds) /
                      std::log(to_double(last_.size) / to_double(before_.size));
  return std::clamp(seen, rule_.power, 3.0);
}

double Growth::timely_step(const Meter& meter) const {
  const double times = rule_.share * meter.seconds_left().value_or(0) / last_.seconds;
  return std::clamp(std::pow(times, 1 / power()), rule_.least_step, rule_.most_step);
}

Index Growth::next_size(Index reach, const Meter& meter) const {
  if (!meter.seconds_left()) return reach;
  if (last_.size == 0) return reach <= 2 * rule_.first ? reach : rule_.first;
  // The pace changes with size, so a long leap that may take much of the time is made in two. The
  // first of them takes at most an eighth as long as the second.
  const double eighth = std::pow(8, 1 / power());
  const double timely = timely_step(meter);
  const double leap = to_double(reach) / to_double(last_.size);
  if (leap < 2 * eighth || leap * std::pow(eighth, 1.5) <= timely) return reach;
  const double step = std::min(leap / eighth, std::max(1.5 * eighth, timely / std::pow(eighth, 3)));
  return static_cast<Index>(step * to_double(last_.size));
}

Fitted grow_model(Meter& meter, const Growth::Rule& rule, const std::function<Ceiling()>& ceiling,
                  const std::function<Fitted(Index)>& fit, const Comm& comm) {
  std::optional<Fitted> best;
  bool wants_more = true;
  Growth growth(rule);
  const auto stage = [&](Index size) {
    Fitted next = fit(size);
    const StopReason stop = next.report.stop_reason;
    if (!best || !is_interruption(stop)) best = std::move(next);
    if (is_interruption(stop)) throw Interrupted(stop);
    return wants_more = stop == StopReason::rank;
  };
  growth.run(meter, ceiling, stage, comm);
  const StopReason limit = graver(growth.limit(), StopReason::rank);
  if (!best) throw Interrupted(meter.interruption().value_or(limit));
  if (wants_more) best->report.stop_reason = limit;
  return std::move(*best);
}

}  // namespace mercer

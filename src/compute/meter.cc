#include "compute/meter.h"

#include <algorithm>
#include <chrono>
#include <utility>

namespace mercer {

double Meter::steady_clock() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

Meter::Meter(const Limits& limits, Execution execution, Clock clock)
    : clock_(clock),
      budget_(limits.evaluations),
      time_limit_(limits.seconds),
      execution_(std::move(execution)) {}

Meter::Meter(Meter& parent, double share)
    : Meter(parent,
            Limits{.evaluations = parent.evaluations_left(), .seconds = parent.seconds_left()}) {
  if (budget_ && share < 1) *budget_ = static_cast<Index>(share * static_cast<double>(*budget_));
  if (time_limit_) *time_limit_ *= share;
}

Meter::Meter(Meter& parent, Index kept_evaluations, double kept_seconds) : Meter(parent, 1) {
  if (budget_) *budget_ = std::max<Index>(0, *budget_ - kept_evaluations);
  if (time_limit_) *time_limit_ -= kept_seconds;
}

Meter::Meter(Meter& parent, Allowance allowance) : Meter(parent, 1) {
  if (budget_) budget_ = allowance.evaluations;
  is_quiet_ = true;
}

Meter::Meter(Meter& parent, const Limits& limits, Execution execution)
    : Meter(limits, std::move(execution), parent.clock_) {
  parent_ = &parent;
}

void Meter::charge(Index evaluations) {
  check();
  Index before = spent_;
  do {
    if (budget_ && evaluations > *budget_ - before) throw Interrupted(StopReason::budget);
  } while (!spent_.compare_exchange_weak(before, before + evaluations));
  if (parent_ == nullptr) return;
  try {
    parent_->charge(evaluations);
  } catch (const Interrupted&) {
    spent_ -= evaluations;
    throw;
  }
}

void Meter::refund(Index evaluations) {
  spent_ -= evaluations;
  if (parent_ != nullptr) parent_->refund(evaluations);
}

void Meter::check() {
  if (const auto reason = interruption()) throw Interrupted(*reason);
}

std::optional<StopReason> Meter::interruption() {
  if (parent_ != nullptr) {
    if (const auto reason = parent_->interruption()) return reason;
  }
  if (execution_.progress) report_progress();
  if (execution_.cancel != nullptr && *execution_.cancel) return StopReason::cancelled;
  if (time_limit_ && seconds() >= *time_limit_) return StopReason::time_limit;
  return std::nullopt;
}

std::optional<StopReason> Meter::obstacle(Index evaluations) const {
  if (budget_ && evaluations > *budget_ - spent_) return StopReason::budget;
  constexpr Index enough_to_judge_the_pace = 10'000'000;
  if (time_limit_ && spent_ >= enough_to_judge_the_pace) {
    const double growth = 1 + static_cast<double>(evaluations) / static_cast<double>(spent_);
    if (seconds() * growth > *time_limit_) return StopReason::time_limit;
  }
  return std::nullopt;
}

void Meter::set_stage(const char* stage) {
  if (parent_ != nullptr && !is_quiet_) parent_->set_stage(stage);
  stage_ = stage;
  fraction_ = 0;
}

void Meter::set_progress(double fraction) {
  if (parent_ != nullptr && !is_quiet_) parent_->set_progress(fraction);
  if (fraction > fraction_) fraction_ = std::min(fraction, 1.0);
}

double Meter::seconds() const { return clock_() - start_; }

std::optional<Index> Meter::evaluations_left() const {
  return budget_ ? std::optional(*budget_ - spent_) : std::nullopt;
}

std::optional<double> Meter::seconds_left() const {
  return time_limit_ ? std::optional(std::max(0.0, *time_limit_ - seconds())) : std::nullopt;
}

std::optional<double> Meter::seconds_to_deadline() const {
  const std::optional<double> above =
      parent_ != nullptr ? parent_->seconds_to_deadline() : std::nullopt;
  const std::optional<double> own = seconds_left();
  return own && above ? std::min(own, above) : own ? own : above;
}

void Meter::report_progress() {
  constexpr double interval = 0.1;
  const auto is_due = [&] { return seconds() >= last_report_ + interval; };
  if (!is_due()) return;
  const std::unique_lock lock(reporting_, std::try_to_lock);
  if (!lock || !is_due()) return;
  last_report_ = seconds();
  execution_.progress({stage_.load(), fraction_, spent_, last_report_});
}

}  // namespace mercer

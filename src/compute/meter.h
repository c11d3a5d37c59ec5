/// Counts kernel evaluations against the budget, and watches the deadline and the cancel flag.
#pragma once

#include <mercer/options.h>
#include <mercer/report.h>

#include <atomic>
#include <exception>
#include <mutex>
#include <optional>
#include <string_view>

namespace mercer {

/// Thrown out of the Gram operator when a limit is reached. Solvers catch it and keep their last
/// consistent state, so it never reaches a user.
struct Interrupted : std::exception {
  explicit Interrupted(StopReason why) : reason(why) {}
  [[nodiscard]] const char* what() const noexcept override { return "a limit was reached"; }
  StopReason reason;
};

/// Safe to use from several threads at once.
class Meter {
 public:
  /// Seconds since any moment.
  using Clock = double (*)();
  [[nodiscard]] static double steady_clock();

  /// Starts the clock, which the meters for its parts read too.
  explicit Meter(const Limits& limits = {}, Execution execution = {}, Clock clock = steady_clock);
  /// A meter for one part of the work, with that share of what `parent` has left.
  Meter(Meter& parent, double share);
  /// One with all that `parent` has left, but for a reserve.
  Meter(Meter& parent, Index kept_evaluations, double kept_seconds);
  /// One of several that run at once, with that many evaluations if `parent` has a budget. It
  /// leaves the reporting of stages and progress to the parent.
  struct Allowance {
    Index evaluations;
  };
  Meter(Meter& parent, Allowance allowance);

  /// One with these limits for planning by. The parent's still interrupt it.
  Meter(Meter& parent, const Limits& limits, Execution execution = {});

  /// Counts `evaluations`, to be called before making them. Throws Interrupted, counting nothing,
  /// if they would exceed the budget or if `check` throws.
  void charge(Index evaluations);
  /// Counts evaluations that were made within a share of its budget, under another meter.
  void count(Index evaluations) { refund(-evaluations); }
  /// Gives back evaluations that were charged and then not made.
  void refund(Index evaluations);
  /// Throws Interrupted after the deadline or a cancellation. Also reports progress.
  void check();
  /// The same test without the exception.
  [[nodiscard]] std::optional<StopReason> interruption();
  /// The limit that `evaluations` more would break, taking them to go at the pace so far.
  [[nodiscard]] std::optional<StopReason> obstacle(Index evaluations) const;

  /// `stage` must be a string literal.
  void set_stage(const char* stage);
  void set_progress(double fraction);

  [[nodiscard]] Index spent() const { return spent_; }
  [[nodiscard]] double seconds() const;
  [[nodiscard]] std::optional<Index> evaluations_left() const;
  [[nodiscard]] std::optional<double> seconds_left() const;
  /// The least of its own and its ancestors' time left.
  [[nodiscard]] std::optional<double> seconds_to_deadline() const;
  [[nodiscard]] bool is_limited() const { return budget_ || time_limit_; }

 private:
  void report_progress();

  Meter* parent_ = nullptr;
  bool is_quiet_ = false;
  Clock clock_;
  double start_ = clock_();
  std::optional<Index> budget_;
  std::optional<double> time_limit_;
  Execution execution_;
  std::atomic<double> last_report_ = 0;
  std::mutex reporting_;
  // Every thread writes these, so they keep off the cache line that every check reads.
  alignas(64) std::atomic<Index> spent_ = 0;
  std::atomic<const char*> stage_ = "";
  std::atomic<double> fraction_ = 0;
};

}  // namespace mercer

/// The harness's side of an Oracle: the instance, the budget, and what the queries have found.
#pragma once

#include <mercer/lab.h>

#include <atomic>
#include <mutex>

#include "data/matrix_rows.h"

namespace mercer::lab {

/// Safe to use from several threads at once.
class Ledger : public std::enable_shared_from_this<Ledger> {
 public:
  Ledger(Instance instance, std::uint64_t seed, const std::atomic<bool>* cancel);

  [[nodiscard]] Oracle oracle() { return Oracle(shared_from_this()); }
  /// For the library's own learners, whose solvers may go a while without a query.
  [[nodiscard]] static const std::atomic<bool>* cancel_flag(const Oracle& oracle);
  /// For a learner that had the points, and so has found every pair. Throws as a query does.
  void charge_for_points(Index evaluations);
  /// Ends the trial. A learner may have kept its oracle, which must then let go of `cancel`.
  void close();

  [[nodiscard]] Index evaluations() const { return evaluations_; }
  /// Lemma 3's events E_i: the share of the pairs in which no query had two different rows.
  [[nodiscard]] double missed() const;
  [[nodiscard]] bool has_shown_targets() const { return has_shown_targets_; }

 private:
  friend class Oracle;

  /// Needs the lock.
  void charge(double count);
  [[nodiscard]] Index pair_of(Index row) const {
    return instance_.blocks()[row] % std::ssize(is_found_);
  }

  const Instance instance_;
  const std::uint64_t seed_;
  std::atomic<Index> evaluations_ = 0;
  std::atomic<bool> has_shown_targets_ = false;
  mutable std::mutex mutex_;  ///< Guards what follows.
  const std::atomic<bool>* cancel_;
  bool is_closed_ = false;
  std::vector<bool> is_found_;
};

}  // namespace mercer::lab

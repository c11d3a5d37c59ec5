/// What a solve on some of the rows needs in memory, estimated before anything is allocated.
#pragma once

#include <mercer/options.h>

#include "training/training_set.h"

namespace mercer {

/// 4 GiB, or half the memory that the process may use.
[[nodiscard]] Index default_memory();

class Footprint {
 public:
  /// `keeps_entries` is for a kernel without a formula, or a memo.
  Footprint(const TrainingSet& set, const Limits& limits, bool keeps_entries);

  /// The memory limit, less the oracle's part. Without one it is the default, which
  /// caps what is optional but refuses nothing.
  [[nodiscard]] Index limit() const { return limit_; }
  [[nodiscard]] Index for_oracle() const { return for_oracle_; }
  /// That of one of several fits that run at once, after setting some bytes aside.
  [[nodiscard]] Footprint divided(Index ways, Index kept_bytes) const;
  /// What is held once for the whole set, with a sample's shuffle.
  [[nodiscard]] Index shared() const;
  /// The least in which that many rows can be solved.
  [[nodiscard]] Index least(Index rows) const;
  /// What that leaves for the solvers' blocks, factors and caches (SolverSettings::memory_bytes).
  [[nodiscard]] Index for_solvers(Index rows, bool retained) const;
  /// What is left for a linear model's design and Newton systems on that many rows. May be
  /// negative.
  [[nodiscard]] Index for_design(Index rows) const;
  /// What certifying a model on all the rows takes.
  [[nodiscard]] Index to_certify() const;
  /// What more it takes to retain their whole matrix, and for ridge also to factor it.
  [[nodiscard]] Index to_retain(Index rows) const;
  [[nodiscard]] bool can_retain(Index rows) const;

 private:
  [[nodiscard]] Index fixed(Index rows) const;

  const TrainingSet& set_;
  Index limit_;
  bool keeps_entries_;
  Index for_oracle_ = 0;
  Index at_once_;           ///< Solvers that run at the same time.
  Index point_bytes_ = 16;  ///< For each row, in the operator.
  Index depth_ = 0;
  bool has_tail_ = false;
};

}  // namespace mercer

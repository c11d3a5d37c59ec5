/// The memory model: what work on some of the rows needs, estimated before anything is allocated.
#pragma once

#include "methods/facts.h"

namespace mercer {

class Footprint {
 public:
  /// With no limit it takes the facts' default, which caps what is optional but refuses nothing.
  Footprint(Facts facts, std::optional<Index> limit);

  [[nodiscard]] const Facts& facts() const { return facts_; }
  /// The memory, less the oracle's part.
  [[nodiscard]] Index limit() const { return limit_; }
  [[nodiscard]] Index for_oracle() const { return for_oracle_; }
  /// Whether a limit was given, and that many bytes would pass it.
  [[nodiscard]] bool refuses(Index bytes) const { return is_limited_ && bytes > limit_; }

  // For resident rows: those of one process that keeps an index of them all.

  /// That of one of several fits that run at once, after setting some bytes aside.
  [[nodiscard]] Footprint divided(Index ways, Index kept_bytes) const;
  /// What is held once for all the rows, with a sample's shuffle.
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
  [[nodiscard]] Index to_retain(Index rows, Precision precision = Precision::float64) const;
  [[nodiscard]] bool can_retain(Index rows, Precision precision = Precision::float64) const;

  // For rows that stay in their shards, and are read in passes or copied a piece at a time.

  /// The buffers of a pass, and of an exchange between ranks, leave this much ample room.
  static constexpr Index ample_for_passes = Index{16} << 20;
  /// The limit, none of which is the oracle's.
  [[nodiscard]] Index memory() const { return limit_ + for_oracle_; }
  /// Whether what has an element for each row goes to scratch files.
  [[nodiscard]] bool spills() const;
  /// What a pass keeps in memory for the rows of a shard.
  [[nodiscard]] Index for_row_state() const;
  /// The most rows that fit that many times in that share of the memory, with `bytes` more each.
  [[nodiscard]] Index rows_within(double share, Index copies, Index bytes) const;
  /// Those of a sample that, with its index, takes a quarter of the memory.
  [[nodiscard]] Index rows_of_sample() const;
  [[nodiscard]] Index piece_bytes(Index rows) const;
  /// The limit for a fit on a piece of that many rows, while `kept_bytes` are held for others.
  [[nodiscard]] std::optional<Index> limit_for_piece(Index rows, Index kept_bytes = 0) const;
  [[nodiscard]] Footprint of_piece(Index rows) const {
    return {facts_.of_part(rows), limit_for_piece(rows)};
  }

 private:
  [[nodiscard]] Index fixed(Index rows) const;

  Facts facts_;
  bool is_limited_;
  Index limit_;
  Index for_oracle_ = 0;
  Index at_once_;  ///< Solvers that run at the same time.
};

}  // namespace mercer

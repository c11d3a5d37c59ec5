/// What Nyström's method and random features share: choosing how many rows and features the limits
/// allow, and giving them those rows, resident or sharded.
#pragma once

#include "methods/method.h"
#include "training/solver_rows.h"

namespace mercer {

/// What a method holds at that rank, besides its design.
using OwnBytes = std::function<Index(Index rank)>;

/// The room for a design. It borrows the facts.
struct DesignRoom {
  const Facts& facts;
  Index rows;        ///< On this rank.
  Index free_bytes;  ///< For the design and the Newton systems.
  OwnBytes own_bytes;

  /// For that many resident examples, or for the rows of a shard.
  [[nodiscard]] static DesignRoom resident(const Footprint& footprint, Index rows, OwnBytes own);
  [[nodiscard]] static DesignRoom sharded(const Footprint& footprint, Index rows, Index candidates,
                                          OwnBytes own);

  /// The most features, up to `wanted`, that the rank, the budget and the memory allow.
  [[nodiscard]] Ceiling most(Ceiling wanted, const Limits& limits) const;
  [[nodiscard]] bool can_store(Index rank) const { return spare_bytes(rank, true) >= 0; }
  /// What such a design leaves of the memory.
  [[nodiscard]] Index spare_bytes(Index rank, bool is_stored) const;
};

/// What a linear method's spec is made from.
struct LinearMethod {
  /// `is_apart` if its rows are not the resident examples.
  Index (*own_bytes)(const Facts&, const Options&, Index rank, bool is_apart);
  /// The most features that are of use on that many rows.
  Ceiling (*wanted)(const Limits&, const Options&, Index rows);
  /// Fits `rows`, which are the context's examples, or else rows of which it is a sample.
  Fitted (*fit)(const FitContext&, const SolverRows& rows, const DesignRoom& room);

  [[nodiscard]] Index least_bytes(const Footprint& footprint, const Options& options) const;
  /// It takes all the rows, unless that would leave too few features to be of use.
  [[nodiscard]] Sizes size(const Footprint& footprint, const Limits& limits,
                           const Options& options) const;
  [[nodiscard]] Sizes size_spread(const Footprint& footprint, const Limits& limits,
                                  const Options& options) const;
  [[nodiscard]] Fitted fit_resident(const FitContext& context, const Sizes& sizes) const;
  /// Newton's method over the rows of all the ranks.
  [[nodiscard]] Fitted fit_spread(const Job& job, Method method) const;
};

[[nodiscard]] Cost cost_of_design(const Footprint& footprint, Index rows, Index width);
/// The highest rank that a budget pays for on all the rows, and whose solver takes at most
/// `patience` times as long as a sub-sample would to spend it. Where entries are expensive, only
/// they count.
[[nodiscard]] Index timely_rank(const Footprint& footprint, Index budget, double patience);
[[nodiscard]] double worth_of_design(double rows, double width);

template <const LinearMethod& linear, Method method>
[[nodiscard]] constexpr MethodSpec linear_spec(MethodSpec spec) {
  spec.least_bytes = [](const Footprint& footprint, const Options& options) {
    return linear.least_bytes(footprint, options);
  };
  spec.size = [](const Footprint& footprint, const Limits& limits, const Options& options) {
    return linear.size(footprint, limits, options);
  };
  spec.size_spread = [](const Footprint& footprint, const Limits& limits, const Options& options) {
    return std::optional(linear.size_spread(footprint, limits, options));
  };
  spec.fit = [](const FitContext& context, const Sizes& sizes) {
    return linear.fit_resident(context, sizes);
  };
  spec.fit_spread = [](const Job& job, const Sizes&) { return linear.fit_spread(job, method); };
  // A sample would lose the free gap, or the rows that the caller named.
  spec.takes_sample = [](const Options& options) {
    return !options.certified && options.landmarks.rows.empty();
  };
  spec.cost = cost_of_design;
  spec.worth = worth_of_design;
  spec.narrowest = 64;
  spec.is_same_on_any_ranks = true;
  return spec;
}

}  // namespace mercer

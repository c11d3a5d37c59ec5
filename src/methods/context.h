/// What a method is given: a Job for rows wherever they are, and a FitContext for resident ones.
#pragma once

#include <mercer/model.h>

#include <functional>
#include <optional>

#include "compute/scratch.h"
#include "gram/oracle.h"
#include "io/journal.h"
#include "methods/footprint.h"
#include "report/outcome.h"
#include "training/limits.h"
#include "training/training_set.h"

namespace mercer {

struct FitContext {
  const TrainingSet& set;
  const Limits& limits;
  const Options& options;
  const Footprint& footprint;
  const Oracle& oracle;
  Meter& meter;
  const ModelParts* start = nullptr;  ///< An expansion on this set's rows, to resume from.
  Journal journal{};

  [[nodiscard]] FitContext with(Meter& other) const {
    return {set, limits, options, footprint, oracle, other, start, journal};
  }
  [[nodiscard]] FitContext with(const Footprint& other) const {
    return {set, limits, options, other, oracle, meter, start, journal};
  }
  [[nodiscard]] Index all_rows() const { return std::ssize(set.weighted_rows()); }
  [[nodiscard]] Index least_rows() const { return footprint.facts().least_rows(); }
  /// The limits, less what the meter has spent.
  [[nodiscard]] Limits left() const {
    return {meter.evaluations_left(), limits.rank, meter.seconds_left(), limits.memory_bytes};
  }
};

/// Every rank calls every function that takes a Job, unless it says otherwise, and gets the same
/// model. Each rank's meter has the whole budget and counts only its own evaluations, so work is
/// always given a part of `left`.
struct Job {
  const Rows& rows;
  Facts facts;
  Limits limits;  ///< Those of the meter.
  const Options& options;
  Meter& meter;
  /// Made when the rows are first resident, and kept, as it remembers entries.
  std::optional<Oracle>& oracle;
  const ModelParts* start = nullptr;  ///< An expansion on these rows, to resume from.
  Journal journal{};

  [[nodiscard]] const Comm& comm() const { return rows.comm(); }
  [[nodiscard]] Footprint footprint() const { return {facts, limits.memory_bytes}; }
  [[nodiscard]] RowAllocator<double> allocator() const {
    return RowAllocator<double>(footprint().spills());
  }
  /// The limits, with that share of the evaluations and the time that all the ranks have left.
  [[nodiscard]] Limits left(double share = 1) const;
  /// What a Predictor of that model may hold at once, unless it can keep it all.
  [[nodiscard]] std::optional<Index> bytes_to_predict(const ModelParts& model) const;

  /// The same job under other limits, on some of its rows, or with other options.
  [[nodiscard]] Job within(const Limits& other_limits, Meter& other_meter) const;
  [[nodiscard]] Job on(const Rows& fewer) const;
  [[nodiscard]] Job with(const Options& other) const;

  /// Calls `work` with all the rows resident. There must be only one rank.
  void with_all_rows(const std::function<void(const FitContext&)>& work) const;
};

}  // namespace mercer

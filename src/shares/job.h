/// A fit whose rows are not all at hand: they are shared among a communicator, or too many for the
/// memory. The methods themselves run unchanged, on pieces that are.
///
/// Every rank calls every function of this folder, unless it says otherwise.
#pragma once

#include "fit/fit.h"
#include "shares/deal.h"

namespace mercer::shares {

/// It borrows all that it is given. Each rank's meter has the whole budget, and counts that
/// rank's own evaluations, so the work is always given a part of `budget_left`.
class Job {
 public:
  Job(const TrainingData& whole, const Limits& own_limits, const Options& own_options,
      Meter& own_meter, Journal own_journal = {});

  const TrainingData& data;
  const Comm& comm = data.comm();
  const Limits& limits;
  const Options& options;
  Meter& meter;
  Journal journal;
  Index memory;  ///< For each rank: the limit, or else what is prudent.
  /// For whatever has an element for each row, which goes to scratch files if it could crowd that.
  RowAllocator<double> allocator;
  /// A random share of the rows that are left out, to judge models by.
  double held_out = 0;

  [[nodiscard]] Index all_rows() const { return data.total_weighted(); }
  [[nodiscard]] bool is_held_out(Index row) const;
  /// Whether one of this rank's rows has weight, and is not held out. Any one rank may ask.
  [[nodiscard]] bool uses(Index row) const {
    return data.find_weight(row) > 0 && !is_held_out(row);
  }
  [[nodiscard]] std::optional<Index> budget_left() const;
  /// The most rows that a rank can hold that many `copies` of in that share of its memory, with
  /// `bytes` more for each. Any one rank may ask.
  [[nodiscard]] Index rows_within(double share, Index copies, Index bytes) const;
  /// The most rows of a piece for cells or averaging.
  [[nodiscard]] Index piece_rows() const;
  /// Pieces that were each solved to the end are still pieces because of some limit.
  [[nodiscard]] StopReason cause_of(StopReason of_pieces) const;
  /// What a predictor of that model may hold at once, unless it can keep it all.
  [[nodiscard]] std::optional<Index> bytes_to_predict(const ModelParts& model) const;
  /// The least memory limit with which it can work.
  [[nodiscard]] Index least_memory() const;

  /// Nearly `count` random rows, and one of each class. They go to all the ranks, or the leader.
  [[nodiscard]] Piece sample(Index count, bool for_all) const;

  /// How a piece is fitted. Its memory limit is the job's, less the piece and `kept_bytes`.
  struct Terms {
    Method method;
    std::optional<Index> evaluations;
    double share_of_time = 1;
    Index kept_bytes = 0;
    double weight_factor = 1;  ///< With 1 the piece keeps C.
    Landmarks landmarks{};
    std::optional<Index> rank{};  ///< In the place of the job's.
  };
  /// Makes a model of a piece, for the job's problem and with the communicator's row numbers. Its
  /// report is still about the piece. Any one rank may call it.
  [[nodiscard]] ModelParts fit(
      Piece piece, const Terms& terms,
      const std::function<ModelParts(const FitContext&)>& method = fit_within) const;

  /// The model that the rank `from` has.
  [[nodiscard]] ModelParts spread(std::optional<ModelParts> own, Index from = 0) const;

 private:
  Index row_bytes_;
};

/// Takes out of a piece's report what holds only for its own rows.
void withdraw_claims(Report& report);

/// Deals the rows into groups, and gives each rank one group in each round. `fit_group` fits it
/// on those terms, which have its share of the limits. All the ranks then `take` each model.
/// Rounds stop at a deadline or a cancellation, which is returned.
[[nodiscard]] std::optional<StopReason> fit_groups(
    const Job& job, Index groups, const std::function<Index(Index)>& group_of,
    const std::function<ModelParts(Piece, Job::Terms)>& fit_group,
    const std::function<void(Index group, Index rows, ModelParts)>& take);

}  // namespace mercer::shares

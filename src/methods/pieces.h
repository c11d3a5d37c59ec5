/// Fits on copies of some of a job's rows, where the rows are sharded or too many to be resident.
/// The methods run on such a piece unchanged.
#pragma once

#include "methods/method.h"
#include "training/deal.h"
#include "training/thinning.h"

namespace mercer {

using Work = std::function<Fitted(const FitContext&)>;

/// A copy of the rows that have weight, for all the ranks or for the leader.
[[nodiscard]] Piece copy_piece(const Job& job, const Rows& rows, bool for_all);
/// The same of nearly `count` rows, each as likely as any other.
[[nodiscard]] Piece draw_piece(const Job& job, Index count, bool for_all,
                               std::vector<Index> kept = {});
/// The support vectors of the job's start, unless they are over half of a piece of that size.
[[nodiscard]] std::vector<Index> rows_to_resume(const Job& job, Index count);

/// How a piece is fitted. Its memory limit is the job's, less the piece and `kept_bytes`.
struct Terms {
  Limits limits;
  Index kept_bytes = 0;
  bool keeps_lambda = false;           ///< The job's, where otherwise it keeps the job's C.
  std::vector<Index> landmark_rows{};  ///< In the place of the job's.
};

/// Calls `work` with the piece resident. The model has the job's problem and row numbers, but its
/// report is still about the piece. Any one rank may call it.
[[nodiscard]] Fitted fit_piece(const Job& job, Piece piece, const Terms& terms, const Work& work);

/// The model that the rank `from` has.
[[nodiscard]] Fitted broadcast(const Comm& comm, std::optional<Fitted> own, Index from = 0);

/// The leader fits a sample of that many rows, with all that is left of the limits.
[[nodiscard]] Fitted fit_on_sample(const Job& job, Ceiling rows, const MethodSpec& spec,
                                   const Work& work);
/// The best constant for a sample, when that limit has left no room for the method.
[[nodiscard]] Fitted fit_last_resort(const Job& job, Method method, StopReason limit);

/// Deals the rows into groups, and gives each rank one group in each round. `fit_group` fits it on
/// those terms, which have its share of the limits. All the ranks then `take` each model. Rounds
/// stop at a deadline or a cancellation, which is returned.
[[nodiscard]] std::optional<StopReason> fit_groups(
    const Job& job, Index groups, const std::function<Index(Index)>& group_of,
    const std::function<Fitted(Piece, Terms)>& fit_group,
    const std::function<void(Index group, Index rows, Fitted)>& take);

}  // namespace mercer

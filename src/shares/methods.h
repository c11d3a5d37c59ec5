/// The methods, for a Job. Every rank gets the same model.
#pragma once

#include "shares/job.h"

namespace mercer::shares {

/// The leader runs the solver, and each rank computes the entries of its own rows.
[[nodiscard]] ModelParts fit_exactly(const Job& job);
/// Whether the budget, the rank and the leader's memory allow that.
[[nodiscard]] bool allows_exact(const Job& job);

/// The leader runs the method on as large a random piece as it can use, within that share of the
/// limits that are left.
[[nodiscard]] ModelParts fit_on_sample(const Job& job, Method method, double share = 1);
/// The best constant for a sample, when that limit has left no room for the method.
[[nodiscard]] ModelParts fit_last_resort(const Job& job, Method method, StopReason limit);

/// Nyström's method or random features: Newton's method over the whole communicator's rows.
[[nodiscard]] ModelParts fit_design(const Job& job, Method method);

/// A sample's tree cuts space into regions, each of which is a piece that gets its own cells.
[[nodiscard]] ModelParts fit_regions(const Job& job);
/// The mean of the averaged models of random pieces.
[[nodiscard]] ModelParts fit_mean(const Job& job);
/// Whether the limits allow those two some use of every row.
[[nodiscard]] bool reaches_all_rows(const Job& job);

/// Fits a sub-sample and cells, and keeps whichever does better on held-out rows.
[[nodiscard]] ModelParts fit_better_of_two(const Job& job);

}  // namespace mercer::shares

/// The average method: the mean of exact models on disjoint random parts of the rows.
///
/// Each part keeps the whole problem's λ, so it is under-regularised for its size, and the mean
/// takes away the variance that this leaves. The parts are as few as the limits allow.
/// Reference  Zhang, Duchi and Wainwright, Divide and conquer kernel ridge regression, 2015.
#pragma once

#include "methods/method.h"

namespace mercer {

/// For rows that are not resident: the mean of the averaged models of random pieces.
[[nodiscard]] Fitted fit_mean_of_pieces(const Job& job, const Sizes& sizes);

}  // namespace mercer

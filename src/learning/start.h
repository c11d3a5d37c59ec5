/// The kernel that learning starts from.
#pragma once

#include "kernels/composite.h"

namespace mercer::learning {

/// `given`, in which each factor that is learned has gammas and, unless `pieces` is 0, warps. Those
/// that it lacked suit the `sample` of the rows, whatever the columns' units and tails.
[[nodiscard]] Composite starting_kernel(const Kernel& given, const MatrixView& x, Indices sample,
                                        Index pieces);

}  // namespace mercer::learning

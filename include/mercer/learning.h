/// Learning a kernel from the data: its widths, warps, maps and weights.
#pragma once

#include <mercer/kernels.h>
#include <mercer/options.h>
#include <mercer/problem.h>
#include <mercer/report.h>

#include <cstdint>
#include <optional>

namespace mercer {

/// What a kernel is judged by. Both are of kernel ridge regression with an intercept, on a batch.
enum class Criterion {
  leave_one_out,        ///< The mean squared error of predicting each row from the others.
  marginal_likelihood,  ///< That of a Gaussian process.
};

struct LearningOptions {
  Criterion criterion = Criterion::leave_one_out;
  bool classifies = false;  ///< The targets are labels. Each class then has a target of 0 or 1.
  /// A factor that has no warps gets a rising one of up to this many pieces for each column, which
  /// is learned too. 0 gives it none.
  Index pieces = 12;
  Index steps = 150;
  Index batch = 384;  ///< A step looks at two batches of this many rows.
  std::uint64_t seed = 0;
};

struct LearnedKernel {
  Kernel kernel{};
  double alpha = 1;  ///< For ridge regression with that kernel.
  Index steps = 0;   ///< That were taken.
  /// The root mean square of the last batches' leave-one-out errors, if that was the criterion, for
  /// targets with a deviation of 1 or classes of 0 and 1. It has been fitted to, and is no test.
  std::optional<double> batch_error{};
  Index kernel_evaluations = 0;
  /// `iteration_limit` if it took all its steps. There is no test of convergence.
  StopReason stop_reason = StopReason::iteration_limit;
};

/// A factor may read this many columns at the most.
inline constexpr Index most_columns_to_learn = 4096;

/// Improves `start` by stochastic gradient descent. A batch is a random row's nearest neighbours
/// under the kernel so far, and a few rows from anywhere, so the cost hardly grows with the rows.
///
/// It learns each term's weight, and for each Gaussian, Laplacian, Matérn and rational quadratic
/// factor its gammas, its warps and any map. Other factors stay as they are. Where such a factor
/// has no `gammas`, they start from the spread of its features, whatever its own gamma.
///
/// It keeps to the limits on evaluations, time and memory by taking fewer or smaller steps. With
/// the same seed and no time limit, the result does not depend on the threads.
/// Throws std::invalid_argument for bad input, MemoryLimitError, and Cancelled.
[[nodiscard]] LearnedKernel learn_kernel(const MatrixView& x, const Targets& y,
                                         const Kernel& start = Laplacian{},
                                         const LearningOptions& options = {},
                                         const Limits& limits = {},
                                         const Execution& execution = {});

}  // namespace mercer

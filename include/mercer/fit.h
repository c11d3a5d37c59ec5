/// Training, certifying and compressing.
#pragma once

#include <mercer/matrix.h>
#include <mercer/model.h>
#include <mercer/options.h>
#include <mercer/problem.h>
#include <mercer/report.h>

#include <optional>
#include <string>

namespace mercer {

struct FitResult {
  Model model;
  Report report;
};

/// A classifier has a model for each pair of classes, so it refuses more classes than this.
inline constexpr Index max_classes = 2000;

/// The best model for `problem` that `limits` allow; with none, the exact one.
///
/// Throws  std::invalid_argument, naming the argument and its value; std::overflow_error if the
///         kernel's values leave float64; MemoryLimitError.
[[nodiscard]] FitResult fit(const MatrixView& x, const Targets& y, const Problem& problem,
                            const Limits& limits = {}, const Options& options = {});

/// Why `method` cannot serve `problem`, in the words with which `fit` would refuse it; or empty if
/// it can. It does not check that the problem itself is valid.
[[nodiscard]] std::optional<std::string> objection(Method method, const Problem& problem);

/// Bounds how far `model` is from the optimum of its problem on these rows, in float64.
///
/// With no budget it evaluates the objective and the lower bound once. With one, it spends what
/// is left after that on raising the lower bound; a budget too small for the first evaluation
/// leaves the fields empty. Pass the weights that the fit had.
[[nodiscard]] Certificate certify(const Model& model, const MatrixView& x, const Targets& y,
                                  std::optional<Index> budget = {},
                                  const Execution& execution = {});

/// Ridge regression read as a Gaussian process, with the kernel as its prior and noise of variance
/// alpha/w on a row of weight w: for each row of `x_new`, the standard deviation of f + b given the
/// rows `x`. The noise is not included. It depends on no target, and on the first target's alpha:
/// multiply it by `fitted_amplitudes` to have it in the targets' units.
///
/// Cost    One Cholesky factor, in 4·rows² bytes, and rows² flops for each new row.
/// Throws  std::invalid_argument unless the loss is the squared one with no ball, and the kernel is
///         positive semi-definite and not precomputed; MemoryLimitError; Cancelled.
[[nodiscard]] std::vector<double> predictive_deviations(const MatrixView& x,
                                                        std::span<const double> weights,
                                                        const Problem& problem,
                                                        const MatrixView& x_new,
                                                        std::optional<Index> memory_bytes = {},
                                                        const Execution& execution = {});

/// For each target, the most likely s in a Gaussian process with the prior s²·kernel and noise of
/// variance s²·alpha/w, whose mean is the model whatever s is. With A = K + alpha·W⁻¹ on n rows,
/// s² = yᵀA⁻¹y/n. An intercept takes one from n, and s is NaN if that leaves none.
///
/// `weights` are those that the support vectors had in the fit, or empty for ones.
/// Throws  std::invalid_argument unless it is ridge regression by `exact` or `subsample`, or if
///         alpha is 0 and the model holds a linear kernel's weights; Cancelled.
[[nodiscard]] std::vector<double> fitted_amplitudes(const Model& model,
                                                    std::span<const double> weights = {},
                                                    const Execution& execution = {});

/// Compression stops at whichever of these it meets first. Give one or both.
struct CompressionGoal {
  std::optional<Index> rank{};       ///< The most support vectors to keep.
  std::optional<double> distance{};  ///< A distance that is near enough.
};

struct Compression {
  Model model;
  /// At least ‖f − g‖ in the kernel's space, with the squares of several outputs added up. So no
  /// output differs at any x by more than distance·√k(x, x).
  double distance = 0;
  Index kernel_evaluations = 0;
};

/// The projection of a model onto some of its support vectors, chosen greedily. It needs no data.
/// Throws std::invalid_argument for a model that is not in the kernel's space, or whose kernel is
/// precomputed or indefinite.
[[nodiscard]] Compression compress(const Model& model, const CompressionGoal& goal,
                                   const Execution& execution = {});

}  // namespace mercer

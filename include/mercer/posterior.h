/// How unsure a ridge model is, when it is read as a Gaussian process.
#pragma once

#include <mercer/model.h>
#include <mercer/options.h>

#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace mercer {

/// The prior is s²·kernel, for an amplitude s, and a row of weight w has noise of variance
/// s²·alpha/w. It keeps its factors from call to call, so a new row costs one row of entries. Safe
/// to use from several threads, one of which works at a time.
class Posterior {
 public:
  /// `x` and `y` are the rows that the model was solved on. A memo may have their entries.
  ///
  /// Exact or subsample  They are conditioned on, and only the weights of `y` are read.
  /// Landmarks           They are conditioned on through the landmarks, and what those leave of a
  /// new
  ///                     row stays unknown (the deterministic training conditional).
  /// Cells               Each is conditioned on its own support vectors, and `x` is not read.
  ///
  /// Cost    A Cholesky factor for each alpha, in 4·rows² bytes. With landmarks, their entries with
  /// x. Throws  std::invalid_argument unless it is ridge regression, with a kernel that is positive
  ///         semi-definite and not precomputed, and without random features; MemoryLimitError;
  ///         Cancelled.
  Posterior(const Model& model, const MatrixView& x, const Targets& y,
            const Execution& execution = {}, KernelMemo* memo = nullptr);

  struct Spread {
    /// For each target in turn, the variances of f + b at the rows, or their covariance matrix.
    /// They are in the model's units, and leave out the noise.
    std::vector<double> values{};
    /// As from Model::decision_function, if the kernel is Custom and the model has no cells.
    std::vector<double> means{};
  };
  /// `model` is the same one, whose Custom kernel may have been given anew. There is an amplitude
  /// for each target. `fitted_amplitudes` gives the likeliest for exact and subsample, and for any
  /// other model they are the default.
  [[nodiscard]] Spread at(const Model& model, const MatrixView& x, bool covariances,
                          std::span<const double> amplitudes = {},
                          const Execution& execution = {}) const;

 private:
  class State;
  std::shared_ptr<State> state_;
};

}  // namespace mercer

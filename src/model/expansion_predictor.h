/// Evaluates an expansion's outputs on new rows. Each support vector's kernel entry is computed
/// once, and serves all the pairs or targets that use it.
#pragma once

#include <mercer/model.h>

#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <tuple>
#include <vector>

#include "compute/meter.h"
#include "gram/cross_kernel.h"
#include "gram/linear.h"
#include "gram/panels.h"
#include "gram/points.h"
#include "model/layout.h"

namespace mercer {

/// Safe to use from several threads at once. It packs the support vectors on first use, and keeps
/// them packed, so that a single row is cheap.
class ExpansionPredictor {
 public:
  /// It borrows both. One that `is_kept` may spend time and memory on the kernel's tables.
  ExpansionPredictor(const Expansion& expansion, const Kernel& kernel, bool is_kept = false);

  /// Receives a row's number in x, its outputs without their intercepts, and the variances of their
  /// rounding errors. It is called from several threads at once.
  using Consumer = std::function<void(Index, std::span<const double>, std::span<const double>)>;

  /// A row's result does not depend on the other rows. Without `wants_variances`, they may be
  /// empty. Throws Interrupted.
  void evaluate(const MatrixView& x, Indices rows, Precision precision, Meter& meter,
                const Consumer& consume, bool wants_variances = true) const;

  /// Whether float32 is safe for these support vectors, and they are enough for it to pay.
  [[nodiscard]] bool gains_from_float32() const;
  /// If it does.
  [[nodiscard]] const Points& support() const { return *support_; }

 private:
  /// Consecutive support vectors whose coefficient rows serve the same outputs.
  template <Real T>
  struct Run {
    Panels<T> panels;
    Coefficients<T> coefficients;
    Group group;
  };
  template <Real T>
  struct Packed {
    std::once_flag once;
    std::vector<std::optional<Run<T>>> runs;
  };

  void evaluate_given(const MatrixView& x, Indices rows, Meter& meter,
                      const Consumer& consume) const;
  void evaluate_tables(const MatrixView& x, Indices rows, Meter& meter,
                       const Consumer& consume) const;
  void evaluate_linear(const MatrixView& x, Indices rows, Meter& meter,
                       const Consumer& consume) const;
  template <Real T>
  [[nodiscard]] std::vector<std::optional<Run<T>>> pack() const;
  template <Real T>
  void evaluate_in(const MatrixView& x, Indices rows, Meter& meter, const Consumer& consume,
                   bool wants_variances) const;
  template <Real T>
  void evaluate_piece(const MatrixView& x, Indices rows, const Consumer& consume,
                      bool wants_variances) const;

  const Expansion& expansion_;
  Layout layout_;
  std::unique_ptr<const Points> support_;     ///< If the kernel has a formula.
  std::unique_ptr<const CrossKernel> given_;  ///< If not.
  std::vector<PrimalWeights> weights_;  ///< For each output, if the kernel is linear and they fit.
  std::optional<SequenceTables> tables_;
  mutable std::once_flag has_masses_;
  mutable std::vector<double> masses_;
  mutable std::tuple<Packed<float>, Packed<double>> packed_;
};

/// For each output, the mass in its RowRounding's variance. `support` is the expansion's.
[[nodiscard]] std::vector<double> masses_of(const Expansion& expansion, const Points& support);

}  // namespace mercer

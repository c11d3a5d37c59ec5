/// Evaluates a whole model's outputs on new rows: its expansion, cells and random features.
#pragma once

#include <deque>
#include <optional>

#include "gram/fourier.h"
#include "model/expansion_predictor.h"

namespace mercer {

/// Safe to use from several threads at once.
class Predictor {
 public:
  /// `parts` must outlive the predictor. With `most_bytes` it keeps nothing packed: each call packs
  /// about so much at a time. One that `is_kept`, to serve many calls, may make its kernel's
  /// tables.
  explicit Predictor(const ModelParts& parts, std::optional<Index> most_bytes = {},
                     bool is_kept = false);

  /// About what a predictor comes to hold if it has all the support vectors packed, but for tables.
  [[nodiscard]] static Index packed_bytes(const ModelParts& parts);

  /// Its outputs lack the model's own intercepts, but have the cells'.
  using Consumer = ExpansionPredictor::Consumer;
  /// `rows` rise, unless the model is in the kernel's space and is kept packed. Throws Interrupted.
  void evaluate(const MatrixView& x, Indices rows, Precision precision, Meter& meter,
                const Consumer& consume, bool wants_variances = true) const;

  /// In float64, on rows in any order, which may repeat. `consume` gets a row's place among them.
  void evaluate_in_any_order(const MatrixView& x, Indices rows, Meter& meter,
                             const Consumer& consume) const;

  [[nodiscard]] const ModelParts& parts() const { return parts_; }
  [[nodiscard]] bool gains_from_float32() const {
    return parts_.is_in_kernel_space() && whole_ && whole_->gains_from_float32();
  }
  /// If it does.
  [[nodiscard]] const Points& support() const { return whole_->support(); }

 private:
  void evaluate_sum(const MatrixView& x, Indices rows, Meter& meter, const Consumer& consume) const;

  const ModelParts& parts_;
  std::optional<Index> most_bytes_;
  std::optional<ExpansionPredictor> whole_;
  std::deque<ExpansionPredictor> cells_;
  std::unique_ptr<const FourierMap> fourier_;
};

}  // namespace mercer

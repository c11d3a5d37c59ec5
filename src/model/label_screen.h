/// An expansion's outputs on many rows at once, as cheaply as their labels allow.
///
/// It takes the fit's own short cuts: float32, integers for rows on a grid, and leaving out tiles
/// that are far apart. So a row's outputs depend on the other rows, though within their stated
/// error.
#pragma once

#include "gram/locality.h"
#include "model/expansion_predictor.h"

namespace mercer {

/// Safe to use from several threads at once.
class LabelScreen {
 public:
  /// On fewer, packing the support vectors for each call would cost more than it saves.
  static constexpr Index fewest_rows = 512;

  /// It borrows both. `support` is the expansion's, and must suit float32. What it keeps, and what
  /// a call takes, are each about `most_bytes` at the most.
  LabelScreen(const Expansion& expansion, const Points& support, Index most_bytes);

  [[nodiscard]] bool saves_work() const { return in_integers_ || is_local_; }

  /// As ExpansionPredictor::evaluate, on all the rows. The variances cover what is left out.
  void evaluate(const MatrixView& x, Meter& meter,
                const ExpansionPredictor::Consumer& consume) const;

 private:
  /// Support vectors whose coefficients serve the same outputs, in the order of space.
  struct Part {
    Group group;
    std::vector<Index> columns;
    std::vector<double> vectors{};  ///< Each row of the coefficients, on those columns.
    double total = 0;               ///< Of their magnitudes.
  };
  void evaluate_batch(Points points, Meter& meter,
                      const ExpansionPredictor::Consumer& consume) const;

  const Expansion& expansion_;
  Layout layout_;
  const Points& support_;
  Index most_bytes_;
  std::optional<Points> in_integers_;
  bool is_local_ = false;
  std::vector<Part> parts_;
  std::vector<double> masses_;  ///< For each output, as in RowRounding.
};

}  // namespace mercer

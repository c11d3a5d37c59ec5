/// Rows that a fit does without, and what its model makes of them. Every rank makes the same calls.
#pragma once

#include "model/predictor.h"
#include "report/outcome.h"
#include "training/rows.h"

namespace mercer {

/// It borrows the rows.
class SparedRows {
 public:
  /// About that many. It takes one at random from each run of at least five of a class, but never a
  /// class's first. With `favours_rare`, every class gets enough for its probabilities, if it can.
  SparedRows(const Rows& rows, Index count, bool favours_rare, std::uint64_t seed);

  /// What it comes to hold for each.
  [[nodiscard]] static Index bytes_per_row(const Rows& rows);
  [[nodiscard]] Index count() const { return count_; }
  /// This rank's.
  [[nodiscard]] Indices rows() const { return rising_; }
  /// They borrow this.
  [[nodiscard]] Rows others() const;

  /// Scores as many as the meter allows.
  void score(const Predictor& predictor, Meter& meter);

  /// Moves a one-class model's offset, if clearly more or fewer than the share ν of them are
  /// outliers.
  void level(Fitted& fitted);
  void calibrate(Fitted& fitted) const;
  [[nodiscard]] std::optional<Validation> validation() const;

 private:
  /// For each class, the rows that each scored one stands for.
  [[nodiscard]] std::vector<double> class_factors() const;

  const Rows& rows_;
  std::vector<Index> rising_;  ///< These two are this rank's.
  std::vector<Index> order_;   ///< To be scored in. Any first few have each class in its share.
  Index count_ = 0;
  // For each of the first in that order: its error, and its own outputs (held_out.h).
  std::vector<double> errors_;
  std::vector<double> outputs_;
};

}  // namespace mercer

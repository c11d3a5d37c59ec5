/// Resident rows: those of one process, with an index of each one's class and weight.
#pragma once

#include "training/rows.h"

namespace mercer {

class TrainingSet : public Rows {
 public:
  explicit TrainingSet(Rows data);
  TrainingSet(const MatrixView& x, const Targets& y, const Problem& problem,
              std::vector<double> classes = {})
      : TrainingSet(Rows(x, y, problem, std::move(classes))) {}

  /// The rows of positive weight, rising.
  [[nodiscard]] const std::vector<Index>& weighted_rows() const { return weighted_rows_; }
  [[nodiscard]] double weight(Index row) const { return weights_[row]; }
  [[nodiscard]] Index class_of(Index row) const { return classifies() ? class_of_[row] : 0; }

  /// What this holds for each row, at the most.
  static constexpr Index bytes_per_row = 20;

 private:
  std::vector<std::int32_t> class_of_;
  std::vector<double> weights_;
  std::vector<Index> weighted_rows_;
};

}  // namespace mercer

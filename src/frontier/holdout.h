/// The rows that are kept from the fits, and a model's error on them.
#pragma once

#include <mercer/frontier.h>

#include "losses/loss.h"
#include "training/training_set.h"

namespace mercer::sweeping {

class Holdout {
 public:
  struct Error {
    double value;
    double standard_error;
  };

  /// It borrows the set. Throws std::invalid_argument unless both sides have rows.
  Holdout(const TrainingSet& set, const Sweep& sweep, std::uint64_t seed);

  [[nodiscard]] const std::vector<Index>& rows() const { return rows_; }
  /// The set's targets, with no weight on those rows. So C and λ keep their meaning, and a
  /// precomputed kernel its columns.
  [[nodiscard]] Targets training_targets() const;

  [[nodiscard]] const char* error_name() const;
  [[nodiscard]] Error error_of(const Model& model, const Execution& execution) const;
  /// That of the constant which has the least such error on the other rows.
  [[nodiscard]] double constant_error() const;
  [[nodiscard]] ClassScores class_scores(const Model& model, const Execution& execution) const;

 private:
  [[nodiscard]] Error error_of(std::span<const double> predictions) const;

  const TrainingSet& set_;
  LossFunction loss_;
  double scale_;
  std::vector<Index> rows_;
  Matrix x_;
  std::vector<double> training_weights_;
};

}  // namespace mercer::sweeping

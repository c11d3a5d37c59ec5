/// Adam (Kingma and Ba 2015), with a prior that holds each number near 0.
#pragma once

#include <span>
#include <vector>

#include "learning/parameters.h"

namespace mercer::learning {

class Descent {
 public:
  /// The gradients will be of twice the negative log-likelihood for each of that many `rows`, or of
  /// something on that scale.
  Descent(std::vector<Parameters::Kind> kinds, Index rows);

  [[nodiscard]] const std::vector<double>& numbers() const { return numbers_; }
  /// The steps shrink to nothing as `progress` goes from 0 to 1.
  void step(std::span<const double> gradient, double progress);
  /// After a matrix that was too near singular.
  void raise_alpha() { numbers_[Parameters::of_alpha] += 1; }

 private:
  std::vector<Parameters::Kind> kinds_;
  double rows_;
  std::vector<double> numbers_;
  std::vector<double> means_;
  std::vector<double> squares_;
  double steps_ = 0;
};

}  // namespace mercer::learning

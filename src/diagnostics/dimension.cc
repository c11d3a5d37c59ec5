#include "diagnostics/dimension.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "compute/vectors.h"
#include "data/moments.h"
#include "kernels/rounding.h"

namespace mercer::diagnostics {
namespace {

constexpr int rounds = 12;  ///< Of each fixed-point iteration.

}  // namespace

double zero_level(const std::vector<double>& eigenvalues) {
  const double largest = std::max(eigenvalues.front(), -eigenvalues.back());
  return std::max(16 * epsilon(Precision::float64) * largest, -2 * eigenvalues.back());
}

DimensionEstimator::DimensionEstimator(const SymmetricEigen& eigen, Index rows)
    : m_(static_cast<double>(rows)),
      n_(static_cast<double>(eigen.values().size())),
      zero_(zero_level(eigen.values())),
      values_(eigen.values()) {
  const Index size = std::ssize(values_);
  std::erase_if(values_, [&](double value) { return value <= zero_; });
  if (size == rows) return;
  squares_ = transposed(eigen.vectors(size).all());
  for (Index i = 0; i < size; ++i) {
    for (double& element : std::span(squares_[i], size)) element *= element;
  }
}

double DimensionEstimator::own_dimension(double shift) const {
  double sum = 0;
  for (const double value : values_) sum += value / (value + shift);
  return sum;
}

double DimensionEstimator::hidden(double mu) const {
  if (mu == 0) return 0;  // Then the numerical rank is what is meant.
  return (n_ - static_cast<double>(values_.size())) * zero_ / (zero_ + mu * n_ / m_);
}

DimensionEstimator::Extrapolation DimensionEstimator::extrapolate(double mu, double ratio) const {
  const Index size = squares_.rows();
  // 1 − h has a sum of its own, since it would cancel.
  std::vector<double> kept(size), left(size, 1.0), leverages(size);
  for (std::size_t j = 0; j < values_.size(); ++j) {
    kept[j] = values_[j] / (values_[j] + ratio * mu);
    left[j] = ratio * mu / (values_[j] + ratio * mu);
  }
  for (Index i = 0; i < size; ++i) {
    const double own = ratio * dot(squares_[i], kept.data(), size);
    leverages[i] = own / (own + dot(squares_[i], left.data(), size));
  }
  const auto [mean, deviation] = io::moments(leverages);
  return {m_ * mean, m_ * deviation * std::sqrt(1 / n_ - 1 / m_)};
}

/// An eigenvalue of the operator shows in n rows as n times itself, plus the mean τ of the small
/// eigenvalues, which act as a ridge that does not grow with n. So μ in all the rows is
/// τ + (n/m)·(μ − τ) in the sample.
Index DimensionEstimator::rank(double mu) const {
  const double share = n_ / m_;
  double level = share * mu;
  Index above = 0;
  for (int round = 0; round < rounds; ++round) {
    above = std::ranges::count_if(values_, [&](double value) { return value > level; });
    const double rest = std::reduce(values_.begin() + above, values_.end());
    level = share * mu + (1 - share) * rest / std::max(1.0, n_ - static_cast<double>(above));
  }
  return above;
}

KernelDiagnosis::Dimension DimensionEstimator::at(double mu) const {
  constexpr double widest_ratio = 2, fewest_rows = 30;
  const double share = n_ / m_;
  double estimate = own_dimension(share * mu);
  KernelDiagnosis::Dimension dimension{.lambda = 2 * mu / m_, .low = estimate, .high = estimate};
  if (n_ < m_) {
    const Extrapolation upper = extrapolate(mu, share);
    dimension.low = std::max(0.0, dimension.low - 2 * upper.error);
    dimension.high = upper.total + 2 * upper.error;
    estimate = upper.total;
    double ratio = share;
    for (int round = 0; round < rounds; ++round) {
      const double spare = n_ - own_dimension(ratio * mu);
      ratio = std::clamp(spare / std::max(m_ - estimate, 1.0), 1e-6 * share, share);
      estimate = extrapolate(mu, ratio).total;
    }
  }
  dimension.high = std::min(m_, dimension.high + hidden(mu));
  const bool can_tell =
      n_ < m_ ? n_ >= fewest_rows && dimension.high <= widest_ratio * dimension.low : true;
  if (!can_tell || hidden(mu) > 0.5) return dimension;
  dimension.effective =
      std::clamp(estimate, dimension.low, std::max(dimension.low, dimension.high));
  dimension.rank = rank(mu);
  return dimension;
}

}  // namespace mercer::diagnostics

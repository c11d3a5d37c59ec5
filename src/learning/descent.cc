#include "learning/descent.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace mercer::learning {
namespace {

constexpr double mean_memory = 0.9;
constexpr double square_memory = 0.99;

/// No width, weight or alpha changes by more than e to this power.
constexpr double farthest = 12;

struct StepRule {
  double step;       ///< The largest.
  double deviation;  ///< Of the prior.
};

/// For each Parameters::Kind. Warps and maps have many numbers, which noise must not move far.
constexpr auto step_rules =
    std::to_array<StepRule>({{0.15, 10}, {0.15, 2}, {0.08, 0.5}, {0.05, 1}});

/// Adam divides each slope by its own usual size. This share of its kind's is added to that, or
/// numbers that hardly matter would wander as fast as the others move.
constexpr double damping = 0.1;

}  // namespace

Descent::Descent(std::vector<Parameters::Kind> kinds, Index rows)
    : kinds_(std::move(kinds)),
      rows_(to_double(rows)),
      numbers_(kinds_.size()),
      means_(kinds_.size()),
      squares_(kinds_.size()) {}

void Descent::step(std::span<const double> gradient, double progress) {
  ++steps_;
  const double mean_debias = 1 - std::pow(mean_memory, steps_);
  const double square_debias = 1 - std::pow(square_memory, steps_);
  std::array<double, step_rules.size()> totals{}, counts{};
  for (std::size_t k = 0; k < numbers_.size(); ++k) {
    const auto kind = static_cast<int>(kinds_[k]);
    const double deviation = step_rules[kind].deviation;
    const double slope = gradient[k] + 2 * numbers_[k] / (deviation * deviation * rows_);
    means_[k] = std::lerp(slope, means_[k], mean_memory);
    squares_[k] = std::lerp(slope * slope, squares_[k], square_memory);
    totals[kind] += squares_[k] / square_debias;
    ++counts[kind];
  }
  for (std::size_t k = 0; k < numbers_.size(); ++k) {
    const auto kind = static_cast<int>(kinds_[k]);
    const double size = std::sqrt(squares_[k] / square_debias) +
                        damping * std::sqrt(totals[kind] / counts[kind]) + 1e-12;
    numbers_[k] -= step_rules[kind].step * (1 - progress) * means_[k] / mean_debias / size;
    numbers_[k] = std::clamp(numbers_[k], -farthest, farthest);
  }
}

}  // namespace mercer::learning

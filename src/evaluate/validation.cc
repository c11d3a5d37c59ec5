#include "evaluate/validation.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "evaluate/held_out.h"

namespace mercer {
namespace {

constexpr double two_sided_95 = 1.959964;

/// Student's quantile over the normal one, to within 2% from four units on.
double student_factor(double units) { return 1 + 1.25 / std::max(units - 2, 0.5); }

/// The weighted mean of independent units, and what is known of its error.
struct Estimate {
  double mean = 0;
  double standard_error = 0;
  double units = 0;     ///< The number of equal ones that would tell as much.
  double surprise = 0;  ///< The most that a second copy of any unit would add to the mean.

  explicit Estimate(std::span<const Scored> scored) {
    double total = 0;
    for (const Scored& unit : scored) total += unit.weight;
    double concentration = 0;
    for (const auto& [error, weight] : scored) {
      mean += weight / total * error;
      concentration += weight / total * (weight / total);
    }
    units = 1 / concentration;
    for (const auto& [error, weight] : scored) {
      standard_error = std::hypot(standard_error, weight / total * (error - mean));
      surprise = std::max(surprise, weight / (total + weight) * (error - mean));
    }
  }
};

/// Losses are skewed, and a sample that lacks the few large ones has too low a mean and too low a
/// spread at once. So it is an interval for the logarithm, and its upper end allows for one more
/// unit that is as bad as the worst that was seen.
std::pair<double, double> interval_of_mean(const Estimate& found) {
  const auto [mean, standard_error, units, surprise] = found;
  if (!(mean > 0)) return {0, 0};
  const double student = two_sided_95 * student_factor(units);
  const double higher = mean + surprise;
  return {mean * std::exp(-student * standard_error / mean),
          higher * std::exp(student * std::hypot(standard_error, surprise) / higher)};
}

std::vector<Scored> pooled(std::span<const Scored> rows, std::span<const Index> groups) {
  std::map<Index, Scored> sums;
  for (std::size_t k = 0; k < groups.size(); ++k) {
    sums[groups[k]].error += rows[k].weight * rows[k].error;
    sums[groups[k]].weight += rows[k].weight;
  }
  std::vector<Scored> means;
  means.reserve(sums.size());
  for (const auto& [group, sum] : sums) means.push_back({sum.error / sum.weight, sum.weight});
  return means;
}

}  // namespace

std::pair<double, double> interval_of_share(double share, double rows) {
  const double pull = two_sided_95 * two_sided_95 / rows;
  const double middle = (share + pull / 2) / (1 + pull);
  const double reach = std::sqrt(pull * share * (1 - share) + pull * pull / 4) / (1 + pull);
  return {std::clamp(middle - reach, 0.0, share), std::clamp(middle + reach, share, 1.0)};
}

std::optional<Validation> validation_of(const Problem& problem, std::span<const Scored> rows,
                                        std::span<const Index> groups) {
  constexpr std::size_t fewest_groups = 4;
  const std::vector<Scored> of_groups = pooled(rows, groups);
  if (std::ssize(rows) < fewest_to_validate ||
      (!groups.empty() && of_groups.size() < fewest_groups))
    return std::nullopt;
  const Estimate found(groups.empty() ? rows : of_groups);
  if (!std::isfinite(found.mean)) return std::nullopt;
  if (is_classification(problem)) {
    const double share = std::min(found.mean, 1.0);
    double count = found.units;
    if (!groups.empty() && found.standard_error > 0) {
      // As many independent rows would vary as much as these groups do.
      const double spread = student_factor(found.units) * found.standard_error;
      count = std::min(share * (1 - share) / (spread * spread), Estimate(rows).units);
    }
    const auto [low, high] = interval_of_share(share, count);
    return Validation{"error rate", share, low, high, std::ssize(rows)};
  }
  const auto [low, high] = interval_of_mean(found);
  const Loss loss = judged_loss(problem);
  const auto shown = [&](double value) {
    return std::holds_alternative<Squared>(loss) ? std::sqrt(value) : value;
  };
  return Validation{error_name(loss), shown(found.mean), shown(low), shown(high), std::ssize(rows)};
}

}  // namespace mercer

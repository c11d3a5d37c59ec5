#include "evaluate/validation.h"

#include <algorithm>
#include <cmath>

#include "evaluate/held_out.h"

namespace mercer {
namespace {

constexpr double two_sided_95 = 1.959964;

/// Wilson's interval for a share that was seen among that many rows.
std::pair<double, double> interval_of_share(double share, double rows) {
  const double pull = two_sided_95 * two_sided_95 / rows;
  const double middle = (share + pull / 2) / (1 + pull);
  const double reach = std::sqrt(pull * share * (1 - share) + pull * pull / 4) / (1 + pull);
  return {std::clamp(middle - reach, 0.0, share), std::clamp(middle + reach, share, 1.0)};
}

/// Losses are skewed, and a sample that lacks the few large ones has too low a mean and too low a
/// spread at once. So it is an interval for the logarithm, and its upper end allows for one more
/// row that is as bad as the worst that was seen.
std::pair<double, double> interval_of_mean(double mean, double standard_error, double worst,
                                           double rows) {
  if (!(mean > 0)) return {0, 0};
  const double student = two_sided_95 * (1 + 1.25 / rows);
  const double higher = mean + (worst - mean) / (rows + 1);
  return {mean * std::exp(-student * standard_error / mean),
          higher * std::exp(student * std::hypot(standard_error, higher - mean) / higher)};
}

}  // namespace

std::optional<Validation> validation_of(const Problem& problem, std::span<const Scored> rows) {
  if (std::ssize(rows) < fewest_to_validate) return std::nullopt;
  double total = 0;
  for (const Scored& row : rows) total += row.weight;
  double mean = 0;
  double concentration = 0;
  double worst = 0;
  for (const auto& [error, weight] : rows) {
    mean += weight / total * error;
    concentration += weight / total * (weight / total);
    worst = std::max(worst, error);
  }
  if (!std::isfinite(mean)) return std::nullopt;
  const double effective_rows = 1 / concentration;
  if (is_classification(problem)) {
    mean = std::min(mean, 1.0);
    const auto [low, high] = interval_of_share(mean, effective_rows);
    return Validation{"error rate", mean, low, high, std::ssize(rows)};
  }
  double standard_error = 0;
  for (const auto& [error, weight] : rows)
    standard_error = std::hypot(standard_error, weight / total * (error - mean));
  const auto [low, high] = interval_of_mean(mean, standard_error, worst, effective_rows);
  const Loss loss = judged_loss(problem);
  const auto shown = [&](double value) {
    return std::holds_alternative<Squared>(loss) ? std::sqrt(value) : value;
  };
  return Validation{error_name(loss), shown(mean), shown(low), shown(high), std::ssize(rows)};
}

}  // namespace mercer

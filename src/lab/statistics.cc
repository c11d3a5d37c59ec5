#include "lab/statistics.h"

#include <cmath>
#include <numbers>
#include <numeric>

#include "compute/root.h"

namespace mercer::lab {
namespace {

/// The t for which Student's variable with ν degrees of freedom is within ±t with that probability.
///
/// With t = √ν·tan θ, the probability is ∫cos^(ν−1) from 0 to θ, over the same up to π/2. By parts,
/// I_n(θ) = (cos^(n−1)θ·sin θ + (n − 1)·I_(n−2)(θ))/n.
double student_quantile(Index freedom, double probability) {
  const bool is_odd = freedom % 2 != 0;
  const auto excess = [&](double angle) {
    const double cosine = std::cos(angle);
    const double sine = std::sin(angle);
    double part = is_odd ? angle : sine;
    double whole = is_odd ? std::numbers::pi / 2 : 1;
    double power = is_odd ? 1 : cosine;
    for (Index k = is_odd ? 2 : 3; k < freedom; k += 2) {
      const auto n = static_cast<double>(k);
      part = (power * cosine * sine + (n - 1) * part) / n;
      whole *= (n - 1) / n;
      power *= cosine * cosine;
    }
    return Slope{.value = part / whole - probability, .rate = power / whole, .size = 1};
  };
  return std::sqrt(freedom) * std::tan(find_root(excess, 0, std::numbers::pi / 2, 0, 1e-13));
}

}  // namespace

Estimate estimate(std::span<const double> values) {
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double deviations = 0;
  for (const double value : values) deviations = std::hypot(deviations, value - mean);
  const double reach =
      student_quantile(std::ssize(values) - 1, 0.95) * deviations / std::sqrt(count * (count - 1));
  return {mean, mean - reach, mean + reach};
}

double logarithmic_slope(std::span<const double> x, std::span<const double> y) {
  double centre = 0;
  for (const double value : x) centre += std::log(value) / static_cast<double>(x.size());
  double products = 0;
  double squares = 0;
  for (std::size_t k = 0; k < x.size(); ++k) {
    const double across = std::log(x[k]) - centre;
    products += across * std::log(y[k]);
    squares += across * across;
  }
  return products / squares;
}

}  // namespace mercer::lab

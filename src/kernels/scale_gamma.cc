#include "kernels/scale_gamma.h"

#include <cmath>
#include <numeric>
#include <stdexcept>

#include "compute/buffer.h"
#include "compute/parallel.h"
#include "data/matrix_rows.h"
#include "kernels/kernels.h"
#include "kernels/rules.h"

namespace mercer {
namespace {

/// The mean of term(entry) over all the entries of x, the implicit zeros too.
template <class Term>
double mean_of(const MatrixView& x, Term term) {
  const double entries = static_cast<double>(x.rows()) * static_cast<double>(x.columns());
  const auto sum = [&](const auto& stored) {
    const Index count = std::ssize(stored.values);
    const Index grain = grain_for(0);
    std::vector<double> parts(ceil_div(count, grain));
    parallel_for(count, grain, [&](Index begin, Index end) {
      parts[begin / grain] = std::transform_reduce(
          stored.values.begin() + begin, stored.values.begin() + end, 0.0, std::plus(), term);
    });
    const double implicit = entries - static_cast<double>(count);
    return std::accumulate(parts.begin(), parts.end(), implicit > 0 ? implicit * term(0) : 0.0);
  };
  return std::visit(sum, x.storage()) / entries;
}

template <class Term>
Spread spread_of(const MatrixView& x, Term term) {
  const double mean = mean_of(x, term);
  const double variance =
      mean_of(x, [&](double value) { return (term(value) - mean) * (term(value) - mean); });
  // Equal entries differ from their mean by its rounding, and that is no spread.
  const double first = term(value_at(x, 0, 0));
  const bool is_tiny = variance < 1e-20 * mean * mean;
  if (is_tiny && mean_of(x, [&](double value) { return std::abs(term(value) - first); }) == 0) {
    return {first, 0};
  }
  return {mean, variance};
}

}  // namespace

Spread spread_for_gamma(const MatrixView& x, const Kernel& kernel) {
  const Spread spread = kernel_rules(kernel).gamma_scale.takes_roots
                            ? spread_of(x, [](double value) { return std::sqrt(value); })
                            : spread_of(x, [](double value) { return value; });
  if (!std::isfinite(spread.variance)) {
    check_contents(x);
    check_domain(kernel, x);
  }
  return spread;
}

double scale_gamma(const MatrixView& x, const Kernel& kernel) {
  if (x.rows() == 0) return 1;
  if (const auto own = kernel_rules(kernel).sequences; own && own->scale_gamma != nullptr) {
    check_contents(x);
    own->check(x);
    return own->scale_gamma(x);
  }
  return gamma_for_variance(kernel, x.columns(),
                            [&] { return spread_for_gamma(x, kernel).variance; });
}

double gamma_for_variance(const Kernel& kernel, Index columns,
                          const std::function<double()>& find_variance) {
  const auto rule = kernel_rules(kernel).gamma_scale.from;
  if (rule == nullptr || columns == 0) return 1;
  const double variance = find_variance();
  if (!std::isfinite(variance))
    throw std::overflow_error("the variance of X overflows float64; scale the features");
  const double gamma = rule(static_cast<double>(columns), variance);
  return std::isfinite(gamma) ? gamma : 1;
}

}  // namespace mercer

#include "solvers/values.h"

#include <cmath>

#include "compute/parallel.h"

namespace mercer {

void add_to_values(Iterate& iterate, Indices rows, const Product& product, double multiple) {
  iterate.left_out += product.left_out;
  parallel_for(std::ssize(rows), grain_for(4), [&](Index begin, Index end) {
    for (Index k = begin; k < end; ++k) {
      double& value = iterate.values[rows[k]];
      value += multiple * product.values[k];
      const double own_error = epsilon(Precision::float64) / 4 * value;
      iterate.variances[rows[k]] +=
          multiple * multiple * product.variances[k] + own_error * own_error;
    }
  });
}

void add_to_values(Gram& gram, Iterate& iterate, Indices rows, Indices columns,
                   std::span<const double> changes, Accuracy accuracy, Reuse reuse) {
  add_to_values(
      iterate, rows,
      gram.product(rows, columns, changes, accuracy.precision, reuse, accuracy.tolerance));
}

void move_coefficients(Gram& gram, Iterate& iterate, std::vector<double> coefficients,
                       Accuracy accuracy) {
  std::vector<Index> moved;
  std::vector<double> changes;
  for (Index i = 0; i < gram.size(); ++i) {
    if (coefficients[i] == iterate.coefficients[i]) continue;
    moved.push_back(i);
    changes.push_back(coefficients[i] - iterate.coefficients[i]);
  }
  add_to_values(gram, iterate, all_indices(gram.size()), moved, changes, accuracy, Reuse::likely);
  iterate.coefficients = std::move(coefficients);
}

bool recompute_values(Gram& gram, Iterate& iterate, Indices rows, double tolerance) {
  std::vector<Index> support;
  for (Index i = 0; i < gram.size(); ++i) {
    if (iterate.coefficients[i] != 0) support.push_back(i);
  }
  // With most rows in the support, the whole matrix's symmetry saves more than the zeros would.
  const bool may_skip = gram.traits().may_skip && tolerance > 0;
  if (gram.traits().has_symmetric_products && !may_skip && std::ssize(rows) == gram.size() &&
      3 * support.size() > 2 * rows.size() && !gram.meter().obstacle(gram.size() * gram.size())) {
    support.assign(rows.begin(), rows.end());
  }
  const Product product = gram.product(rows, support, gather(iterate.coefficients, support),
                                       Precision::float64, Reuse::unlikely, tolerance);
  iterate.left_out += product.left_out;
  bool as_modelled = true;
  for (std::size_t k = 0; k < rows.size(); ++k) {
    const double deviation = std::sqrt(iterate.variances[rows[k]] + product.variances[k]);
    const double error = std::abs(iterate.values[rows[k]] - product.values[k]);
    as_modelled = as_modelled && error <= error_deviations * deviation + iterate.left_out;
    iterate.values[rows[k]] = product.values[k];
    iterate.variances[rows[k]] = product.variances[k];
  }
  return as_modelled;
}

}  // namespace mercer

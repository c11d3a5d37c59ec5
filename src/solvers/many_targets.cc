#include "solvers/many_targets.h"

#include <algorithm>
#include <numeric>

#include "compute/dense.h"
#include "compute/dense_matrix.h"
#include "compute/parallel.h"
#include "gram/many_products.h"

namespace mercer {
namespace {

constexpr Index targets_at_once = 512;

DenseMatrix inverse_of(const DenseMatrix& kernel, std::span<const double> ridges,
                       const std::function<void()>& check) {
  const Index n = kernel.rows();
  Cholesky factor(n);
  for (Index i = 0; i < n; ++i) {
    std::copy_n(kernel[i], i + 1, factor.rows()[i]);
    factor.rows()[i][i] += ridges[i];
  }
  factor.factor(check);
  return factor.inverse(check);
}

}  // namespace

bool pays_to_step_together(Index rows, Index targets, Index memory_bytes) {
  return targets >= 32 && 12 * targets >= rows &&
         Cholesky::bytes(rows) +
                 DenseMatrix::bytes(3 * rows + 3 * targets_at_once, rows + dense_block) <=
             memory_bytes;
}

void step_together(Gram& gram, std::span<const double> ridges, bool has_intercept,
                   std::span<RidgeTarget* const> targets) {
  const Index n = gram.size();
  const auto check = [&] { gram.meter().check(); };
  const DenseMatrix kernel = whole_matrix(gram);
  const DenseMatrix inverse = inverse_of(kernel, ridges, check);
  std::vector<double> balance(has_intercept ? n : 0);
  std::vector<double> norms(n);
  std::vector<double> magnitudes(n);
  std::vector<RowRounding> rounding(n);
  for (Index i = 0; i < n; ++i) {
    if (has_intercept) balance[i] = std::reduce(inverse[i], inverse[i] + n);
    norms[i] = dot(kernel[i], kernel[i], n);
    magnitudes[i] = gram.magnitude(i);
    rounding[i] = gram.rounding(i, Precision::float64);
  }

  for (Index first = 0; first < std::ssize(targets); first += targets_at_once) {
    const auto some =
        targets.subspan(first, std::min(targets_at_once, std::ssize(targets) - first));
    const auto for_each_target = [&](const auto& visit) {
      parallel_for(std::ssize(some), 8, [&](Index begin, Index end) {
        for (Index t = begin; t < end; ++t) visit(t, *some[t]);
      });
    };
    DenseMatrix residuals(std::ssize(some), n);
    for_each_target([&](Index t, RidgeTarget& target) {
      target.restart();
      std::ranges::copy(target.residuals(), residuals[t]);
    });
    DenseMatrix directions = product_of(residuals.all(), {inverse.all()}, check);
    for_each_target([&](Index t, RidgeTarget& target) {
      const Inverse solved = [&](double* x) { std::copy_n(directions[t], n, x); };
      std::ranges::copy(target.direction(solved, balance, false), directions[t]);
    });
    const DenseMatrix values = product_of(directions.all(), {kernel.all()}, check);
    for_each_target([&](Index t, RidgeTarget& target) {
      const double* direction = directions[t];
      double mass = 0;
      for (Index j = 0; j < n; ++j)
        mass += magnitudes[j] * direction[j] * magnitudes[j] * direction[j];
      // No term and no partial sum exceeds the product of the two norms, and each of those is
      // rounded.
      const double squares = dot(direction, direction, n) * (1 + to_double(n) / 8);
      std::vector<double> variances(n);
      for (Index i = 0; i < n; ++i)
        variances[i] = rounding[i].variance(values[t][i], norms[i] * squares, mass);
      target.step(values[t], variances.data(), false);
    });
  }
}

}  // namespace mercer

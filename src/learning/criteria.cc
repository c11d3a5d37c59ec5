// With A = K + alpha/weights, let P be A⁻¹ less its part along the intercept:
//
//     P = A⁻¹ − A⁻¹11ᵀA⁻¹/(1ᵀA⁻¹1).
//
// The model's coefficients are a = P·y, and dP = −P·dA·P.
#include "learning/criteria.h"

#include <cmath>
#include <limits>
#include <numeric>
#include <optional>

#include "compute/dense.h"

namespace mercer::learning {
namespace {

struct Inverse {
  DenseMatrix p;
  double log_determinant = 0;  ///< log |A| + log 1ᵀA⁻¹1, whose derivative in A is P.
};

std::optional<Inverse> invert(const DenseMatrix& kernel, double alpha, const Batch& batch,
                              const std::function<void()>& check) {
  const Index n = kernel.rows();
  Cholesky factor(n);
  for (Index i = 0; i < n; ++i) {
    std::copy_n(kernel[i], i + 1, factor.rows()[i]);
    factor.rows()[i][i] += alpha / batch.weights[i];
  }
  factor.factor(check);
  if (!factor.is_definite()) return std::nullopt;

  Inverse inverse{factor.inverse(check)};
  DenseMatrix& p = inverse.p;
  std::vector<double> sums(n);
  for (Index i = 0; i < n; ++i) {
    sums[i] = std::reduce(p[i], p[i] + n);
    inverse.log_determinant += 2 * std::log(factor.row(i)[i]);
  }
  const double total = std::reduce(sums.begin(), sums.end());
  for (Index i = 0; i < n; ++i) add_scaled(p[i], -sums[i] / total, sums.data(), n);
  inverse.log_determinant += std::log(total);
  return inverse;
}

/// Row i's residual is aᵢ/Pᵢᵢ. Only the upper triangle of the derivative is filled.
Judgement leave_one_out(const DenseMatrix& p, const DenseMatrix& a, const Batch& batch,
                        const std::function<void()>& check) {
  const Index n = p.rows();
  const Index scored = batch.scored;
  Judgement result{0, DenseMatrix(n, n)};
  DenseMatrix by_coefficient(a.rows(), scored);
  DenseMatrix scaled(p.all().with_rows(0, scored));
  for (Index i = 0; i < scored; ++i) {
    const double share = batch.weights[i] / static_cast<double>(scored);
    double by_pivot = 0;
    for (Index t = 0; t < a.rows(); ++t) {
      const double residual = a[t][i] / p[i][i];
      result.loss += share * residual * residual;
      by_coefficient[t][i] = 2 * share * residual / p[i][i];
      by_pivot += by_coefficient[t][i] * residual;
    }
    for (Index j = 0; j < n; ++j) scaled[i][j] *= by_pivot;
  }
  for (Index first = 0; first < n; first += dense_block) {
    const Index count = std::min(dense_block, n - first);
    add_product(result.by_entry.all().with_rows(0, first + count).with_columns(first, count),
                p.all().with_rows(0, first + count).with_columns(0, scored),
                {scaled.all().with_columns(first, count)}, check);
  }
  const DenseMatrix pulled =
      product_of(by_coefficient.all(), {p.all().with_rows(0, scored)}, check);
  add_product(result.by_entry.all(), transposed(pulled.all()).all(), {a.all(), false, -0.5}, check);
  add_product(result.by_entry.all(), transposed(a.all()).all(), {pulled.all(), false, -0.5}, check);
  return result;
}

/// Twice the negative logarithm, less a constant, for each target and each degree of freedom.
Judgement marginal_likelihood(Inverse inverse, const DenseMatrix& a, const Batch& batch,
                              const std::function<void()>& check) {
  const Index n = inverse.p.rows();
  const double free = to_double(n - 1);
  const double share = 1 / (free * to_double(a.rows()));
  Judgement result{inverse.log_determinant / free, std::move(inverse.p)};
  for (Index t = 0; t < a.rows(); ++t) result.loss += share * dot(a[t], batch.targets[t], n);
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j < n; ++j) result.by_entry[i][j] /= free;
  }
  add_product(result.by_entry.all(), transposed(a.all()).all(), {a.all(), false, -share}, check);
  return result;
}

}  // namespace

Judgement judge(Criterion criterion, const DenseMatrix& kernel, double alpha, const Batch& batch,
                const std::function<void()>& check) {
  std::optional<Inverse> inverse = invert(kernel, alpha, batch, check);
  if (!inverse) return {std::numeric_limits<double>::quiet_NaN(), {}};
  const DenseMatrix a = product_of(batch.targets.all(), {inverse->p.all()}, check);
  Judgement result = criterion == Criterion::leave_one_out
                         ? leave_one_out(inverse->p, a, batch, check)
                         : marginal_likelihood(std::move(*inverse), a, batch, check);
  for (Index i = 0; i < kernel.rows(); ++i) {
    for (Index j = 0; j < i; ++j) result.by_entry[i][j] = result.by_entry[j][i];
    result.by_alpha += result.by_entry[i][i] / batch.weights[i];
  }
  return result;
}

}  // namespace mercer::learning

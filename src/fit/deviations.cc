// The predictive deviation of ridge regression. With A = K + alpha·W⁻¹ = L·Lᵀ and v = L⁻¹·k(X, x),
// the variance is k(x, x) − ‖v‖². An intercept with a flat prior adds (1 − u·v)²/‖u‖², u = L⁻¹·1.
#include <fmt/core.h>
#include <mercer/errors.h>
#include <mercer/fit.h>

#include <algorithm>
#include <cmath>

#include "compute/parallel.h"
#include "compute/resources.h"
#include "gram/cross_kernel.h"
#include "gram/oracle.h"
#include "kernels/kernels.h"
#include "methods/by_columns.h"
#include "model/model_checks.h"
#include "solvers/column_factor.h"
#include "solvers/preconditioners.h"
#include "training/examples.h"

namespace mercer {
namespace {

constexpr Index deviation_batch = 256;

void check_posterior(const Problem& problem, const MatrixView& x, const MatrixView& x_new) {
  if (!std::holds_alternative<Squared>(problem.loss) || problem.radius) {
    throw std::invalid_argument("a predictive deviation needs the squared loss and no radius");
  }
  if (std::holds_alternative<Precomputed>(problem.kernel)) {
    throw std::invalid_argument(
        "a predictive deviation needs k(x, x), which a precomputed kernel does not give");
  }
  if (!x_new.is_sparse() && x_new.columns() != x.columns()) {
    throw std::invalid_argument(fmt::format("X has {} features, but the model was fitted on {}",
                                            x_new.columns(), x.columns()));
  }
  check_rows(problem.kernel, x_new);
}

void check_room(Index rows, Index limit) {
  const Index needed = Cholesky::bytes(rows) + 8 * (deviation_batch + 8) * (rows + dense_block);
  if (needed <= limit) return;
  throw MemoryLimitError(
      fmt::format("a predictive deviation from {} rows needs {}M, but the limit is {}M", rows,
                  ceil_div(needed, 1 << 20), limit >> 20));
}

Cholesky factor_posterior(const Examples& examples, Meter& meter) {
  const TrainingSet& set = examples.set();
  const Oracle oracle(set.x(), set.problem().kernel, 1 << 20);
  Gram gram = oracle.gram(examples.rows(), meter);
  const Subproblem problem = examples.output(0).problem;
  const double rounding = 4 * static_cast<double>(gram.size()) * epsilon(Precision::float64);
  std::vector<double> noise(gram.size());
  for (Index i = 0; i < gram.size(); ++i) {
    noise[i] = std::max({1 / (2 * problem.c * problem.weights[i]),
                         rounding * std::abs(gram.diagonal()[i]), 1e-300});
  }
  Cholesky factor = factor_whole(gram, noise);
  if (!oracle.is_semidefinite() || !factor.is_definite()) {
    throw std::invalid_argument(
        "the kernel is not positive semi-definite, so there is no predictive deviation");
  }
  return factor;
}

std::vector<double> deviations_within(const Examples& examples, const MatrixView& x_new,
                                      Meter& meter) {
  const Problem& problem = examples.set().problem();
  const Index size = examples.size();
  const Cholesky factor = factor_posterior(examples, meter);
  std::vector<double> ones(size, 1);
  factor.solve_lower(ones.data());
  const double ones_norm = dot(ones.data(), ones.data(), size);

  const Matrix points = examples.set().vectors(examples.rows());
  const CrossKernel cross(problem.kernel, points);
  const std::vector<Index> all = all_indices(x_new.rows());
  const Oracle own(x_new, problem.kernel, 1 << 20);
  std::vector<double> result = own.gram(all, meter).diagonal();
  const Index stride = Cholesky::stride(size);
  Buffer<double> block(deviation_batch * stride);
  for (Index first = 0; first < x_new.rows(); first += deviation_batch) {
    const Index count = std::min(deviation_batch, x_new.rows() - first);
    std::fill_n(block.data(), count * stride, 0.0);
    const std::vector<double*> kernel_rows = row_pointers(block.data(), count, stride);
    cross.block(x_new, Indices(all).subspan(first, count), kernel_rows, meter);
    factor.solve_lower({block.data(), count, stride}, [&] { meter.check(); });
    for (Index k = 0; k < count; ++k) {
      const double left =
          std::max(0.0, result[first + k] - dot(kernel_rows[k], kernel_rows[k], size));
      const double level = problem.intercept ? 1 - dot(ones.data(), kernel_rows[k], size) : 0;
      result[first + k] = std::sqrt(left + level * level / ones_norm);
    }
  }
  return result;
}

/// With the linear kernel, the variance is also alpha·‖R⁻ᵀ·z‖² (solvers/column_factor.h). Empty
/// unless that is needed, and is accurate.
std::vector<double> deviations_by_columns(const Examples& examples, const MatrixView& x_new,
                                          Index memory_bytes, Meter& meter) {
  const TrainingSet& set = examples.set();
  const Index columns = set.x().columns();
  if (!strains_dual_ridge(set) || ColumnFactor::bytes(columns) > memory_bytes) return {};
  const Subproblem problem = examples.output(0).problem;
  const double alpha = 1 / (2 * problem.c);
  const ColumnFactor factor(set.x(), examples.rows(), problem.weights, problem.has_intercept, alpha,
                            meter);
  if (!(factor.relative_error(meter) < 0.01)) return {};
  std::vector<double> result(x_new.rows());
  std::vector<double> z(factor.order());
  for (Index row = 0; row < x_new.rows(); ++row) {
    meter.check();
    factor.write_row(x_new, row, z.data());
    factor.solve_lower(z.data());
    double variance = alpha * dot(z.data(), z.data(), factor.order());
    for_each_nonzero(x_new, row,
                     [&](Index k, double value) { variance += k < columns ? 0 : value * value; });
    result[row] = std::sqrt(variance);
  }
  return result;
}

}  // namespace

std::vector<double> predictive_deviations(const MatrixView& x, std::span<const double> weights,
                                          const Problem& problem, const MatrixView& x_new,
                                          std::optional<Index> memory_bytes,
                                          const Execution& execution) {
  std::vector<double> result;
  with_threads(execution.threads, [&] {
    check_posterior(problem, x, x_new);
    Problem first = problem;
    first.task = Task::regress;
    first.alpha.resize(std::min<std::size_t>(1, first.alpha.size()));
    const std::vector<double> zeros(x.rows());
    const TrainingSet set(x, {zeros, weights}, first);
    const Examples examples(set, {set.weighted_rows()});
    if (x_new.rows() == 0) return;
    const Index limit = memory_bytes.value_or(usable_memory() / 2);
    Meter meter({}, execution);
    meter.set_stage("predicting");
    try {
      result = deviations_by_columns(examples, x_new, limit, meter);
      if (!result.empty()) return;
      check_room(examples.size(), limit);
      result = deviations_within(examples, x_new, meter);
    } catch (const Interrupted&) {
      throw Cancelled();
    }
  });
  return result;
}

}  // namespace mercer

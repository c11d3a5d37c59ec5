// The criteria against their definitions, and their gradients against finite differences.
#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "learning/gradient.h"
#include "learning/start.h"
#include "twins.h"

namespace mercer::testing {
namespace {

using learning::Batch;

Batch batch_of(const Data& x, Index targets, Index scored) {
  Batch batch{all_indices(x.rows), DenseMatrix(targets, x.rows), random_vector(x.rows, 7), scored};
  for (double& weight : batch.weights) weight += 1.5;
  for (Index t = 0; t < targets; ++t) std::ranges::copy(noisy_targets(x, t), batch.targets[t]);
  return batch;
}

double loss_of(Criterion criterion, const Kernel& kernel, double alpha, const Data& x,
               const Batch& batch) {
  const std::vector<double> gram = plain_gram(kernel, x);
  return learning::judge(criterion, DenseMatrix({gram.data(), x.rows, x.rows, x.rows}), alpha,
                         batch, [] {})
      .loss;
}

TEST(Learning, TheLeaveOneOutErrorIsThatOfFittingWithoutEachRow) {
  const Data x = random_data(70, 3, 1);
  const Batch batch = batch_of(x, 1, 9);
  const std::vector<double> gram = plain_gram(Laplacian{}, x);
  double expected = 0;
  for (Index out = 0; out < batch.scored; ++out) {
    // The intercept takes the place of the row that is left out.
    std::vector<double> system = gram;
    std::vector<double> right(batch.targets[0], batch.targets[0] + x.rows);
    for (Index i = 0; i < x.rows; ++i) {
      system[i * x.rows + i] += 0.1 / batch.weights[i];
      system[i * x.rows + out] = system[out * x.rows + i] = 1;
    }
    system[out * x.rows + out] = right[out] = 0;
    const std::vector<double> a = plain_solve(system, right);
    double predicted = 0;
    for (Index j = 0; j < x.rows; ++j) predicted += a[j] * (j == out ? 1 : gram[out * x.rows + j]);
    expected += batch.weights[out] * std::pow(batch.targets[0][out] - predicted, 2) / 9;
  }
  EXPECT_NEAR(loss_of(Criterion::leave_one_out, Laplacian{}, 0.1, x, batch), expected, 1e-11);
}

TEST(Learning, TheLikelihoodOfUnrelatedRowsIsThatOfTheirVariance) {
  const Data x = random_data(50, 3, 1);
  Batch batch = batch_of(x, 1, 50);
  std::ranges::fill(batch.weights, 1);
  const double* y = batch.targets[0];
  const double squares =
      std::inner_product(y, y + 50, y, 0.0) - std::pow(std::reduce(y, y + 50), 2) / 50;
  // Here K = I, as the intercept takes up the constant term.
  EXPECT_NEAR(
      loss_of(Criterion::marginal_likelihood, Gaussian{1e9} + constant_kernel(3), 0.7, x, batch),
      (squares / 1.7 + std::log(50)) / 49 + std::log(1.7), 1e-11);
}

TEST(Learning, GradientsMatchFiniteDifferences) {
  Data x = random_data(75, 3, 1);
  std::copy_n(x.values.begin(), x.columns, x.values.begin() + x.columns);  // A repeated row.
  const Batch batch = batch_of(x, 2, 60);
  const Kernel mapped = applied({.kernel = Gaussian{},
                                 .warps = {{{-1, 0, 1}, {0, 1, 3}}, {}, {}},
                                 .map = {{1, 0.5, 0}, {-0.3, 1, 2}}});
  const Kernel chosen = applied({.kernel = Laplacian{}, .columns = {2, 0}});
  for (const Kernel& given :
       {Kernel(Laplacian{}), Kernel(Gaussian{}), Kernel(Matern{.nu = 0.5}),
        Kernel(Matern{.nu = 1.5}), Kernel(Matern{.nu = 2.5}), Kernel(RationalQuadratic{}), mapped,
        2 * chosen * chosen * Linear{} + chosen * Matern{} + mapped}) {
    const learning::Parameters parameters(learning::starting_kernel(given, x.view(), batch.rows, 3),
                                          0.05, x.view(), batch.rows);
    std::vector<double> numbers = random_vector(parameters.size(), 3);
    for (const Criterion criterion : {Criterion::leave_one_out, Criterion::marginal_likelihood}) {
      SCOPED_TRACE(describe(given) + std::to_string(static_cast<int>(criterion)));
      Meter meter;
      const learning::Gradient found =
          gradient_on(batch, x.view(), criterion, parameters, parameters.kernel(numbers),
                      parameters.alpha(numbers), meter);
      EXPECT_EQ(meter.spent(), x.rows * x.rows);
      const auto loss_at = [&](Index k, double step) {
        std::vector<double> moved = numbers;
        moved[k] += step;
        return loss_of(criterion, parameters.kernel(moved), parameters.alpha(moved), x, batch);
      };
      EXPECT_NEAR(found.loss, loss_at(0, 0), 1e-10);
      for (Index k = 0; k < parameters.size(); ++k) {
        ASSERT_NEAR(found.by_number[k], (loss_at(k, 1e-5) - loss_at(k, -1e-5)) / 2e-5, 1e-7) << k;
      }
    }
  }
}

TEST(Learning, TheKernelDoesNotDependOnTheThreads) {
  const Data x = random_data(400, 3, 1);
  const std::vector<double> y = noisy_targets(x, 2);
  const auto learn_on = [&](int threads) {
    return learn_kernel(x.view(), y, Laplacian{}, {.steps = 12, .batch = 100}, {},
                        {.threads = threads});
  };
  EXPECT_TRUE(learn_on(1).kernel == learn_on(2).kernel);
}

}  // namespace
}  // namespace mercer::testing

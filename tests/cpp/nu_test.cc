// The nu forms, probabilities and predictive deviations, against the plain forms and plain twins.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "gram/oracle.h"
#include "solvers/calibration.h"
#include "solvers/dual.h"
#include "solvers/folds.h"
#include "twins.h"

namespace mercer::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::Pointwise;

TEST(NuForms, AreThePlainFormsAtTheirEquivalents) {
  for (const Index rows : {150, 1200}) {
    const Data x = random_data(rows, 4, 1);
    const Options tight{.tolerance = 1e-6};
    const std::vector<double> labels = noisy_labels(x, 2, 2);
    const FitResult margin = fit(x.view(), labels, {.nu = 0.6}, {}, tight);
    const FitResult by_cost = fit(x.view(), labels, {.c = margin.report.equivalents[0]}, {}, tight);
    EXPECT_THAT(margin.model.decision_function(x.view()),
                Pointwise(DoubleNear(1e-3), by_cost.model.decision_function(x.view())));

    const std::vector<double> y = noisy_targets(x, 2);
    const FitResult tube = fit(x.view(), y, {.loss = EpsilonInsensitive{}, .nu = 0.3}, {}, tight);
    const FitResult by_width =
        fit(x.view(), y, {.loss = EpsilonInsensitive{tube.report.equivalents[0]}}, {}, tight);
    EXPECT_THAT(tube.model.predict(x.view()),
                Pointwise(DoubleNear(1e-3), by_width.model.predict(x.view())));
  }
}

TEST(OneClass, LeavesOutAShareOfNuAndRanksItsRowsInTenths) {
  const Data x = random_data(1200, 3, 3);
  const auto [model, report] =
      fit(x.view(), {}, {.task = Task::one_class, .nu = 0.25}, {}, {.probabilities = true});
  const std::vector<double>& a = model.parts().coefficients;
  EXPECT_NEAR(std::reduce(a.begin(), a.end()), 300, 1e-9);
  EXPECT_NEAR(static_cast<double>(std::ranges::count(model.predict(x.view()), -1.0)), 300, 30);
  EXPECT_LE(certify(model, x.view(), {}).gap.value_or(1), report.gap.value_or(0));

  const std::vector<double> values = model.decision_function(x.view());
  const std::vector<double> p = from_bytes(to_bytes(model)).probabilities(x.view());
  const auto [least, most] = std::ranges::minmax_element(values);
  EXPECT_EQ(p[2 * (least - values.begin())], 0.001);
  EXPECT_EQ(p[2 * (most - values.begin())], 0.999);
}

TEST(Folds, GiveTheValuesOfFitsThatNeverSawTheRow) {
  // With five rows, each is a fold.
  const Data x = random_data(5, 2, 4);
  const std::vector<double> y{-2, 3, 0.5, 1, -1};
  const Problem problem{.loss = EpsilonInsensitive{}, .c = 100};
  Subproblem whole = blank_subproblem(problem);
  whole.c = 100;
  whole.targets.assign(y.begin(), y.end());
  whole.weights.assign(5, 1);
  Meter meter;
  const Oracle oracle(x.view(), problem.kernel, 0);
  Gram gram = oracle.gram(all_indices(5), meter);
  const SolverSettings settings{.memory_bytes = 1 << 20};
  Iterate solution(5);
  solve_dual(gram, whole, settings, solution);
  const std::vector<double> values = held_out_values(gram, whole, settings, solution);
  for (Index row = 0; row < 5; ++row) {
    std::vector<double> weights(5, 1);
    weights[row] = 0;
    EXPECT_NEAR(values[row], fit(x.view(), {y, weights}, problem).model.predict(x.view())[row],
                0.05);
  }
}

TEST(Platt, FindsThePlantedSigmoid) {
  Scores scores;
  for (int k = -30; k <= 30; ++k) {
    const double p = 1 / (1 + std::exp(-0.2 * k + 0.5));
    scores.push_back({1e3 * k, 1, 1e6 * p});
    scores.push_back({1e3 * k, -1, 1e6 * (1 - p)});
  }
  EXPECT_NEAR(fit_platt(scores).slope, -2e-4, 1e-8);
  EXPECT_NEAR(fit_platt(scores).offset, 0.5, 1e-4);
}

TEST(Probabilities, SumToOneWithinAnyBudget) {
  const Data x = random_data(300, 3, 5);
  const std::vector<double> y = noisy_labels(x, 3, 6);
  for (const Index budget : {0, 500, 20'000, 10'000'000}) {
    const auto [model, report] =
        fit(x.view(), y, {}, {.evaluations = budget}, {.probabilities = true});
    EXPECT_LE(report.kernel_evaluations, budget);
    const std::vector<double> p = model.probabilities(x.view());
    for (Index i = 0; i < x.rows; ++i)
      EXPECT_NEAR(p[3 * i] + p[3 * i + 1] + p[3 * i + 2], 1, 1e-12);
  }
}

TEST(Deviations, AreThoseOfThePlainPosterior) {
  const Data x = random_data(70, 3, 7);
  const Data queries = random_data(3, 3, 8);
  const Problem problem{.loss = Squared{}, .alpha = {0.2}, .intercept = false};
  std::vector<double> system = plain_gram(problem.kernel, x);
  for (Index i = 0; i < x.rows; ++i) system[i * x.rows + i] += 0.2;
  const std::vector<double> found = predictive_deviations(x.view(), {}, problem, queries.view());
  for (Index q = 0; q < queries.rows; ++q) {
    std::vector<double> k(x.rows);
    for (Index i = 0; i < x.rows; ++i)
      k[i] = plain_kernel(problem.kernel, x.row(i), queries.row(q));
    const double explained =
        std::inner_product(k.begin(), k.end(), plain_solve(system, k).begin(), 0.0);
    EXPECT_NEAR(found[q], std::sqrt(1 - explained), 1e-10);
  }
}

}  // namespace
}  // namespace mercer::testing

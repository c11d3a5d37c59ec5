// The exact method: optimality, bounds and predictions, against plain twins.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "twins.h"

namespace mercer::testing {
namespace {

using ::testing::Contains;
using ::testing::DoubleNear;
using ::testing::HasSubstr;
using ::testing::Pointwise;
using ::testing::ThrowsMessage;

std::vector<double> targets_for(const Loss& loss, const Data& x) {
  return is_classification(loss) ? noisy_labels(x, 2, 9) : noisy_targets(x, 9);
}

/// LIBSVM's stopping rule, from the model's coefficients and the kernel's formula alone.
double plain_violation(const ModelParts& model, const Data& x, const std::vector<double>& y,
                       double c) {
  std::vector<double> a(x.rows);
  for (std::size_t j = 0; j < model.support.size(); ++j)
    a[model.support[j]] = model.coefficients[j];
  const std::vector<double> u = plain_outputs(model, x, x);
  const bool classifies = !model.classes.empty();
  const double epsilon = classifies ? 0 : parameters(model.problem.loss).epsilon;
  double up = model.problem.intercept ? -1e300 : 0;
  double down = -up;
  for (Index i = 0; i < x.rows; ++i) {
    const double target = !classifies ? y[i] : y[i] == model.classes[0] ? 1 : -1;
    const double upper = classifies && target < 0 ? 0 : c;
    const double lower = classifies && target > 0 ? 0 : -c;
    EXPECT_TRUE(a[i] >= lower && a[i] <= upper);
    if (a[i] < upper) up = std::max(up, target - u[i] + (a[i] >= 0 ? -epsilon : epsilon));
    if (a[i] > lower) down = std::min(down, target - u[i] + (a[i] > 0 ? -epsilon : epsilon));
  }
  if (model.problem.intercept) {
    EXPECT_NEAR(std::reduce(a.begin(), a.end()), 0, 1e-10 * c);
  }
  return up - down;
}

void expect_optimal_and_honest(const Data& x, const Problem& problem, const Options& options = {}) {
  const std::vector<double> y = targets_for(problem.loss, x);
  const auto [model, report] = fit(x.view(), y, problem, {}, options);
  ASSERT_EQ(report.stop_reason, StopReason::converged);
  const double c = problem.c.value_or(1);
  EXPECT_LE(plain_violation(model.parts(), x, y, c), options.tolerance.value_or(1e-3));
  if (std::holds_alternative<Sigmoid>(problem.kernel)) {
    EXPECT_FALSE(report.gap);
    EXPECT_THAT(report.notes, Contains(HasSubstr("not positive semi-definite")));
    return;
  }
  const double objective = plain_objective(model.parts(), x, y, c);
  const Certificate certificate = certify(model, x.view(), y);
  ASSERT_TRUE(report.gap && certificate.gap);
  EXPECT_NEAR(*certificate.objective, objective, 1e-9 * objective);
  EXPECT_NEAR(*report.objective, objective, *report.gap);
  EXPECT_GE(*report.gap, *certificate.gap);
  EXPECT_LE(*report.lower_bound, *certificate.lower_bound);
  // No row's slack exceeds the violation, so neither does their mean.
  EXPECT_LE(*certificate.gap, options.tolerance.value_or(1e-3));
}

TEST(BoxSolver, MeetsTheOptimalityConditionsForEveryKernelAndLoss) {
  const Data x = random_data(200, 4, 1);
  for (const Kernel& kernel : all_kernels(4)) {
    for (const Loss& loss : {Loss(Hinge{}), Loss(EpsilonInsensitive{0.1})}) {
      for (const bool intercept : {true, false}) {
        SCOPED_TRACE(std::string(name(kernel)) + " " + std::string(name(loss)));
        expect_optimal_and_honest(x, {kernel, loss, {}, 3.0, {}, intercept}, {.tolerance = 1e-6});
      }
    }
  }
}

TEST(BoxSolver, ConvergedIsTrueInFloat64AfterRoundsInFloat32) {
  const Data x = random_data(1300, 3, 2);
  const Data sparse = random_data(1100, 300, 3, 0.02);
  expect_optimal_and_honest(x, {.kernel = Gaussian{1}, .c = 1000});
  expect_optimal_and_honest(x, {.kernel = Gaussian{60}, .c = 30}, {.tolerance = 1e-7});
  expect_optimal_and_honest(x, {.kernel = Polynomial{1, 1, 4}, .c = 5}, {.shrinking = false});
  expect_optimal_and_honest(x, {.kernel = Matern{2, 0.5}, .loss = EpsilonInsensitive{0}, .c = 10});
  expect_optimal_and_honest(sparse, {.kernel = Gaussian{0.3}, .c = 10}, {.cache_bytes = 400'000});
}

TEST(BoxSolver, SkippedTilesAndLocalWorkingSetsLeaveTheGapHonest) {
  // The memory limit makes the working set smaller than the free variables.
  const Data x = random_data(6000, 2, 24);
  const std::vector<double> y = noisy_targets(x, 25);
  const Problem problem{.kernel = Gaussian{600}, .loss = EpsilonInsensitive{0.05}, .c = 1};
  const auto [model, report] = fit(x.view(), y, problem, {.memory_bytes = 8 << 20}, {.threads = 2});
  ASSERT_EQ(report.stop_reason, StopReason::converged);
  const Certificate certificate = certify(model, x.view(), y);
  EXPECT_GE(report.gap, certificate.gap);
  EXPECT_LT(certificate.gap.value_or(1), 1e-3);
}

TEST(BoxSolver, TheToleranceDoesNotSwampSmallTargets) {
  const Data x = random_data(100, 2, 26);
  std::vector<double> y(x.rows);
  for (Index i = 0; i < x.rows; ++i) y[i] = 1e-5 * x.row(i)[0];
  const Model model = fit(x.view(), y, {.loss = EpsilonInsensitive{0}}).model;
  EXPECT_THAT(model.predict(x.view()), Pointwise(DoubleNear(1e-7), y));
}

TEST(BoxSolver, AHardMarginOnContradictoryRowsAsksForAFiniteC) {
  const Data x{3, 1, {0, 0, 1}};
  const Report report = fit(x.view(), std::vector<double>{0, 1, 1}, {.lambda = 0}).report;
  EXPECT_THAT(report.warnings, Contains(HasSubstr("Use a finite C")));
}

TEST(BoxSolver, ManyRepeatedRowsLeaveTheGapHonest) {
  Data x = random_data(3000, 2, 4);
  for (double& value : x.values) value = std::round(value * 3);
  expect_optimal_and_honest(x, {.kernel = Gaussian{0.5}, .c = 10});
  expect_optimal_and_honest(x, {.kernel = Gaussian{0.5}, .loss = EpsilonInsensitive{0.1}, .c = 10});
}

TEST(BoxSolver, TwoPointsGiveTheClosedForm) {
  // With k = k(x₁, x₂), the hard margin has coefficients ±1/(1 − k) and no intercept.
  const Data x{2, 1, {0, 1}};
  const std::vector<double> y{3, 7};
  const double c = std::numeric_limits<double>::infinity();
  const auto [model, report] = fit(x.view(), y, {.kernel = Gaussian{0.5}, .c = c});
  const double a = 1 / (1 - std::exp(-0.5));
  EXPECT_THAT(model.parts().coefficients, Pointwise(DoubleNear(1e-12), {a, -a}));
  EXPECT_NEAR(model.parts().intercepts[0], 0, 1e-12);
  EXPECT_EQ(model.predict(x.view()), y);
}

TEST(BoxSolver, AWeightIsTheSameAsRepeatingARow) {
  const Data x = random_data(90, 3, 5);
  const std::vector<double> y = noisy_labels(x, 3, 6);
  Data repeated{0, x.columns, {}};
  std::vector<double> repeated_y;
  std::vector<double> weights;
  for (Index i = 0; i < x.rows; ++i) {
    weights.push_back(static_cast<double>(i % 3));
    for (Index copy = 0; copy < i % 3 * (y[i] == 1 ? 2 : 1); ++copy, ++repeated.rows) {
      repeated.values.insert(repeated.values.end(), x.row(i).begin(), x.row(i).end());
      repeated_y.push_back(y[i]);
    }
  }
  const Options tight{.tolerance = 1e-9};
  const Model weighted = fit(x.view(), {y, weights}, {.class_weights = {{1, 2}}}, {}, tight).model;
  const Model plain = fit(repeated.view(), repeated_y, {}, {}, tight).model;
  EXPECT_THAT(weighted.decision_function(x.view()),
              Pointwise(DoubleNear(1e-7), plain.decision_function(x.view())));
  for (const Index row : weighted.parts().support) EXPECT_GT(weights[row], 0);
}

TEST(BoxSolver, AClassWithNoWeightIsKeptButNeverPredicted) {
  const Data x = random_data(90, 3, 5);
  const Model model = fit(x.view(), noisy_labels(x, 3, 6), {.class_weights = {{0, 0}}}).model;
  EXPECT_EQ(model.classes(), (std::vector<double>{0, 1, 2}));
  EXPECT_EQ(std::ranges::count(model.predict(x.view()), 0), 0);
}

TEST(BoxSolver, TargetsInsideTheTubeGiveAConstant) {
  const Data x = random_data(20, 2, 7);
  std::vector<double> y(20, 5);
  y[3] = 5.1;
  const auto [model, report] = fit(x.view(), y, {.loss = EpsilonInsensitive{0.1}});
  EXPECT_TRUE(model.parts().support.empty());
  EXPECT_NEAR(model.predict(x.view())[0], 5.05, 1e-12);
  EXPECT_EQ(report.gap, 0);
}

TEST(BoxSolver, AHopelessScaleEndsByItselfAndSaysWhy) {
  const Data x{2, 2, {1e8, 0, 1e8, 1}};
  const std::vector<double> y{0, 1};
  const Report report = fit(x.view(), y, {.kernel = Polynomial{1, 0, 2}, .c = 1e6}).report;
  EXPECT_NE(report.stop_reason, StopReason::converged);
  EXPECT_THAT(report.warnings, Contains(HasSubstr("scale")));
}

/// (K + alpha·I)·a = y, bordered by the intercept's row and column if there is one.
std::vector<double> plain_ridge(const Kernel& kernel, const Data& x, std::vector<double> y,
                                double alpha, bool intercept) {
  const std::vector<double> gram = plain_gram(kernel, x);
  const Index n = x.rows + (intercept ? 1 : 0);
  std::vector<double> matrix(n * n, 1);
  matrix.back() = 0;
  for (Index i = 0; i < x.rows; ++i) {
    std::copy_n(&gram[i * x.rows], x.rows, &matrix[i * n]);
    matrix[i * n + i] += alpha;
  }
  y.resize(n);
  return plain_solve(matrix, y);
}

TEST(Ridge, FactoredOrIteratedItMatchesElimination) {
  const Data x = random_data(300, 4, 8);
  const std::vector<double> y = noisy_targets(x, 9);
  constexpr double alpha = 0.3;
  constexpr double tolerance = 1e-9;
  for (const Kernel& kernel : all_kernels(4)) {
    for (const bool intercept : {false, true}) {
      const std::vector<double> expected = plain_ridge(kernel, x, y, alpha, intercept);
      const Problem problem{kernel, Squared{}, {}, {}, {alpha}, intercept};
      // The second limit leaves no room for the factor.
      for (const Limits& limits : {Limits{}, Limits{.memory_bytes = 570'000}}) {
        SCOPED_TRACE(name(kernel));
        const auto [model, report] =
            fit(x.view(), y, problem, limits, {.tolerance = tolerance, .threads = 1});
        ASSERT_EQ(report.stop_reason, StopReason::converged);
        // The factor takes one step, and so does a preconditioner of the kernel's whole rank.
        EXPECT_EQ(report.iterations[0] > 1, limits.memory_bytes && kernel != Kernel(Linear{}));
        std::vector<double> solution = model.parts().coefficients;
        if (intercept) solution.push_back(model.parts().intercepts[0]);
        // ‖a − a*‖ ≤ ‖r‖/alpha, and ‖y‖ < 30.
        EXPECT_THAT(solution, Pointwise(DoubleNear(30 * tolerance / alpha), expected));
      }
    }
  }
}

TEST(Ridge, ConjugateGradientsInFloat32ReachAFloat64Residual) {
  const Data x = random_data(3000, 3, 10);
  const std::vector<double> y = noisy_targets(x, 11);
  const Problem problem{
      .kernel = Gaussian{8}, .loss = Squared{}, .alpha = {0.1}, .intercept = false};
  const auto [model, report] =
      fit(x.view(), y, problem, {.memory_bytes = 16 << 20}, {.tolerance = 1e-9});
  ASSERT_EQ(report.stop_reason, StopReason::converged);
  const std::vector<double> u = model.decision_function(x.view());
  double residual = 0;
  for (Index i = 0; i < x.rows; ++i)
    residual += std::pow(y[i] - u[i] - 0.1 * model.parts().coefficients[i], 2);
  EXPECT_LE(std::sqrt(residual / std::inner_product(y.begin(), y.end(), y.begin(), 0.0)), 1e-9);
  EXPECT_GE(report.gap, certify(model, x.view(), y).gap);
  EXPECT_LT(report.gap, 1e-9);
}

TEST(Ridge, TargetsWithTheirOwnAlphasAreSolvedAsIfAlone) {
  const Data x = random_data(80, 3, 12);
  const Data y = random_data(80, 3, 13);
  const std::vector<double> alphas{0.1, 2, 0.1};
  const auto [model, report] =
      fit(x.view(), {y.values, {}, 3}, {.loss = Squared{}, .alpha = alphas});
  const std::vector<double> together = model.predict(x.view());
  double objective = 0;
  for (Index t = 0; t < 3; ++t) {
    std::vector<double> column;
    column.reserve(x.rows);
    for (Index i = 0; i < x.rows; ++i) column.push_back(y.row(i)[t]);
    const Model alone = fit(x.view(), column, {.loss = Squared{}, .alpha = {alphas[t]}}).model;
    objective += plain_objective(alone.parts(), x, column, 1 / (2 * alphas[t]));
    const std::vector<double> predicted = alone.predict(x.view());
    for (Index i = 0; i < x.rows; ++i) ASSERT_NEAR(together[i * 3 + t], predicted[i], 1e-10);
  }
  EXPECT_NEAR(report.objective.value_or(0), objective, 1e-10);
}

TEST(Ridge, ASingularSystemGivesLeastSquaresAndSaysSo) {
  const Data x{4, 1, {1, 2, 2, 3}};
  const std::vector<double> y{1, 1, 4, 2};
  const auto [model, report] =
      fit(x.view(), y, {Polynomial{1, 0, 1}, Squared{}, 0.0, {}, {}, false});
  EXPECT_EQ(report.stop_reason, StopReason::precision);
  EXPECT_THAT(report.warnings, Contains(HasSubstr("singular")));
  EXPECT_NEAR(model.predict(x.view())[0], 17.0 / 18, 1e-6);  // Σxy / Σx²

  // The linear kernel has the same matrix, but its column's weight is well determined.
  const FitResult linear = fit(x.view(), y, {Linear{}, Squared{}, 0.0, {}, {}, false});
  EXPECT_EQ(linear.report.stop_reason, StopReason::converged);
  EXPECT_NEAR(linear.model.predict(x.view())[0], 17.0 / 18, 1e-12);
}

TEST(Ridge, ANearlySingularSystemStillBeatsTheZeroModel) {
  Data x = random_data(300, 3, 27);
  const std::vector<double> y = noisy_targets(x, 28);
  for (Index i = 0; i < x.rows; ++i) x.values[i * 3] *= 1e5;
  const Problem problem{.kernel = Polynomial{1, 1, 3}, .loss = Squared{}, .intercept = false};
  const std::vector<double> u = fit(x.view(), y, problem).model.predict(x.view());
  double left = 0;
  for (Index i = 0; i < x.rows; ++i) left += (y[i] - u[i]) * (y[i] - u[i]);
  EXPECT_LT(left, std::inner_product(y.begin(), y.end(), y.begin(), 0.0));
}

TEST(Model, TheLinearKernelPredictsWhatItsSupportVectorsGive) {
  const Data x = random_data(200, 6, 29, 0.5);
  const Model model = fit(x.as_csr(), noisy_labels(x, 4, 30), {.kernel = Linear{}}).model;
  EXPECT_THAT(model.decision_function(x.view()),
              Pointwise(DoubleNear(1e-12), plain_outputs(model.parts(), x, x)));
}

TEST(Model, PredictsWhatTheFormulaGivesWhateverTheBatchOrStorage) {
  for (const double density : {1.0, 0.02}) {
    const Data x = random_data(1500, density < 1 ? 400 : 30, 14, density);
    const Data queries = random_data(100, x.columns, 15, density);
    const Model model = fit(x.view(), noisy_labels(x, 4, 16), {.kernel = Gaussian{0.2}}).model;
    const std::vector<double> values = model.decision_function(queries.view());
    EXPECT_THAT(values, Pointwise(DoubleNear(1e-11), plain_outputs(model.parts(), x, queries)));
    EXPECT_EQ(model.decision_function(queries.as_csr()), values);
    const std::vector<double> labels = model.predict(queries.as_float());
    for (Index q = 0; q < queries.rows; ++q) {
      std::vector<int> votes(4);
      for (int i = 0, pair = 0; i < 4; ++i) {
        for (int j = i + 1; j < 4; ++j) ++votes[values[q * 6 + pair++] > 0 ? i : j];
      }
      ASSERT_EQ(labels[q], std::ranges::max_element(votes) - votes.begin());
      ASSERT_EQ(model.decision_function({queries.row(q), 1, x.columns})[5], values[q * 6 + 5]);
    }
  }
}

TEST(Model, LabelsAtTheBoundaryAreThoseOfFloat64) {
  const Data x = random_data(3000, 2, 17);
  std::vector<double> y = random_vector(x.rows, 18);
  for (double& label : y) label = label > 0 ? 1 : 0;
  const Model model = fit(x.view(), y, {.kernel = Gaussian{3}, .c = 10}).model;
  const std::vector<double> labels = model.predict(x.view());
  Data ends{2, 2, {}};
  for (const double label : {0, 1}) {
    const auto row = x.row(std::ranges::find(labels, label) - labels.begin());
    ends.values.insert(ends.values.end(), row.begin(), row.end());
  }
  for (int halving = 0; halving < 40; ++halving) {
    const Data middle{
        1, 2, {(ends.values[0] + ends.values[2]) / 2, (ends.values[1] + ends.values[3]) / 2}};
    const Index label = model.decision_function(middle.view())[0] > 0 ? 0 : 1;
    ASSERT_EQ(model.predict(middle.view())[0], label);
    std::ranges::copy(middle.values, ends.values.begin() + 2 * label);
  }
}

TEST(Model, AFeatureThatTrainingNeverSawCountsInTheDistance) {
  for (const double density : {1.0, 0.01}) {
    const Index columns = density < 1 ? 900 : 4;
    Data wide = random_data(40, columns + 1, 19, density);
    Data x{wide.rows, columns, {}};
    for (Index i = 0; i < wide.rows; ++i) {
      x.values.insert(x.values.end(), wide.row(i).begin(), wide.row(i).end() - 1);
      wide.values[i * wide.columns + columns] = 0;
    }
    Data queries = random_data(5, columns + 1, 20, density);
    queries.values.back() = 0.75;
    for (const Kernel& kernel : all_kernels(6)) {
      const Model model = fit(x.as_csr(), noisy_labels(x, 2, 21), {.kernel = kernel}).model;
      EXPECT_THAT(model.decision_function(queries.as_csr()),
                  Pointwise(DoubleNear(1e-11), plain_outputs(model.parts(), wide, queries)));
      EXPECT_THROW((void)model.predict(queries.view()), std::invalid_argument);
    }
  }
}

TEST(Fit, BadInputNamesItsPlaceAndCause) {
  Data x = random_data(6, 2, 22);
  const std::vector<double> y{0, 1, 0, 1, 0, 1};
  const auto expect = [&](const Targets& targets, const Problem& problem, const char* text) {
    EXPECT_THAT([&] { (void)fit(x.view(), targets, problem); },
                ThrowsMessage<std::invalid_argument>(HasSubstr(text)));
  };
  expect(std::vector<double>(6, 1), {}, "only one class");
  expect(std::vector<double>(5, 1), {}, "X has 6 rows, but y has 5");
  expect({y, std::vector<double>(6, 0)}, {}, "no row is left");
  expect({y, y}, {}, "only one class has any positive weight");
  expect(y, {.kernel = Gaussian{-1}}, "gamma must be finite and at least 0, not -1");
  expect(y, {.kernel = Matern{1, 2}}, "nu must be");
  expect(y, {.kernel = Sigmoid{}, .lambda = 0}, "C must be finite");
  expect(y, {.c = 0}, "C must be above 0");
  expect(y, {.lambda = 1, .c = 1}, "only one of");
  expect(y, {.class_weights = {{2, 1}}}, "class 2, which is not in y");
  x.values[7] = std::nan("");
  expect(y, {}, "NaN at row 3, column 1");
  x.values[7] = 1e20;
  EXPECT_THAT(
      [&] {
        (void)fit(x.view(), y, {.kernel = Polynomial{1, 0, 30}});
      },
      ThrowsMessage<std::overflow_error>(HasSubstr("row 3")));
  x = random_data(max_classes + 1, 1, 23);
  expect(x.values, {}, "use regression");

  const Matrix unsorted(std::vector{1.0, 2.0}, std::vector{1, 0}, std::vector{0, 0, 2}, 2);
  EXPECT_THAT(
      [&] {
        (void)fit(unsorted, std::vector<double>{0, 1}, {});
      },
      ThrowsMessage<std::invalid_argument>(HasSubstr("row 1 of X has the column index 0")));
}

}  // namespace
}  // namespace mercer::testing

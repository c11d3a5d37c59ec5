// The losses, the norm ball, and the methods that spend a limit.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "gram/fourier.h"
#include "gram/oracle.h"
#include "losses/loss.h"
#include "model/routing.h"
#include "solvers/hessian.h"
#include "twins.h"

namespace mercer::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using Values = std::vector<double>;

const std::vector<Loss> all_losses{Hinge{},       SquaredHinge{}, Logistic{},
                                   Squared{},     Absolute{},     EpsilonInsensitive{0.1},
                                   Quantile{0.8}, LinearLoss{}};

struct Setting {
  Setting(Index rows, const Loss& loss, Index columns = 3, int classes = 2)
      : x(random_data(rows, columns, 1)),
        y(is_classification(loss) ? noisy_labels(x, classes, 2) : noisy_targets(x, 2)),
        problem{
            .kernel = Gaussian{2}, .loss = loss, .c = 2, .intercept = loss != Loss(LinearLoss{})} {}

  [[nodiscard]] FitResult fit(const Limits& limits, const Options& options = {}) const {
    return mercer::fit(x.view(), y, problem, limits, options);
  }

  Data x;
  Values y;
  Problem problem;
};

/// The Gaussian kernel as a callback that keeps count.
struct Counter {
  [[nodiscard]] Custom kernel() {
    return {.block = [this](const MatrixView& a, const MatrixView& b, std::span<double> out) {
      const auto row = [](const MatrixView& of, Index i) {
        return std::get<DenseRows<double>>(of.storage())
            .values.subspan(i * of.columns(), of.columns());
      };
      std::set<std::pair<double, double>> asked;
      for (Index i = 0, at = 0; i < a.rows(); ++i) {
        for (Index j = 0; j < b.rows(); ++j) {
          out[at++] = plain_kernel(Gaussian{2}, row(a, i), row(b, j));
          asked.insert(std::minmax(row(a, i)[0], row(b, j)[0]));
        }
      }
      for (const auto& pair : asked) repeats += seen.insert(pair).second ? 0 : 1;
      entries += std::ssize(out);
    }};
  }

  Index entries = 0;
  Index repeats = 0;  ///< Of entries, or their mirror images, from earlier calls.
  std::set<std::pair<double, double>> seen;
};

/// Σ over the outputs of aᵀKa, for a model with a row of coefficients for each.
double plain_squared_norm(const Kernel& kernel, const Data& x, const Values& coefficients) {
  const Values gram = plain_gram(kernel, x);
  long double sum = 0;
  for (Index i = 0; i < x.rows; ++i) {
    for (Index j = 0; j < x.rows; ++j)
      sum += coefficients[i] * gram[i * x.rows + j] * coefficients[j];
  }
  return static_cast<double>(sum);
}

Values by_row(const ModelParts& model) {
  Values coefficients(model.training_rows);
  for (std::size_t j = 0; j < model.support.size(); ++j)
    coefficients[model.support[j]] += model.coefficients[j];
  return coefficients;
}

TEST(Losses, EachIsTheConjugateOfItsDualTerm) {
  for (const Loss& loss : all_losses) {
    const LossFunction function(loss);
    for (const double y : {-1.0, 1.0}) {
      const DualTerm term = function.dual(y);
      for (int step = -12; step <= 12; ++step) {
        const double u = 0.27 * step;
        SCOPED_TRACE(std::string(name(loss)) + " at " + std::to_string(u));
        const double best = term.response(u, 0, 1e-9).t;
        EXPECT_NEAR(term.gain(best) - best * u, function(u, y), 1e-12);
        for (int k = -20; k <= 20; ++k) {
          const double t = std::clamp(0.11 * k, term.lower, term.upper);
          EXPECT_LE(term.gain(t) - t * u, function(u, y) + 1e-12);
        }
      }
    }
  }
}

TEST(Losses, TheDualSolverAndNewtonsMethodMeetAtTheOptimumInAndOutOfABall) {
  for (const Loss& loss : all_losses) {
    for (int form = loss == Loss(LinearLoss{}) ? 1 : 0; form < 3; ++form) {
      SCOPED_TRACE(std::string(name(loss)) + " in form " + std::to_string(form));
      Setting setting(80, loss);
      if (form > 0) setting.problem.radius = 1.5;
      if (form > 1) setting.problem.c.reset();
      const auto [dual_model, dual] = setting.fit({}, {.tolerance = 1e-6});
      const auto [primal_model, primal] =
          setting.fit({.rank = 80}, {.method = Method::nystrom, .tolerance = 1e-6});
      EXPECT_EQ(dual.stop_reason, StopReason::converged);
      EXPECT_EQ(primal.stop_reason, StopReason::converged);
      const Certificate certificate = certify(dual_model, setting.x.view(), setting.y);
      const double objective = certificate.objective.value_or(1e9);
      // Both stop at a relative gap of about the tolerance.
      EXPECT_NEAR(primal.objective.value_or(0), objective, 1e-5 * std::abs(objective));
      EXPECT_LE(certificate.gap.value_or(1), 1e-5 * std::abs(objective));
      EXPECT_LE(primal.lower_bound.value_or(1e9), objective);
      if (form == 0) continue;
      for (const Model& model : {dual_model, primal_model}) {
        EXPECT_LE(plain_squared_norm(setting.problem.kernel, setting.x, by_row(model.parts())),
                  1.5 * 1.5);
      }
    }
  }
}

TEST(Losses, TheLinearLossNeedsNoEvaluation) {
  const Setting setting(50, LinearLoss{});
  const auto [model, report] = setting.fit({.evaluations = 0});
  EXPECT_EQ(report.gap, 0);
  EXPECT_FALSE(report.objective);
  for (Index i = 0; i < 50; ++i) EXPECT_DOUBLE_EQ(by_row(model.parts())[i], -2 * setting.y[i]);
}

TEST(Ball, ThatDoesNotBindChangesNothing) {
  Setting setting(120, Hinge{});
  const double free = setting.fit({}, {.tolerance = 1e-7}).report.objective.value_or(0);
  setting.problem.radius = 1e4;
  EXPECT_NEAR(setting.fit({}, {.tolerance = 1e-7}).report.objective.value_or(1), free, 1e-6);
}

TEST(Methods, KeepToEveryBudgetByACallbacksOwnCount) {
  for (const Loss& loss : {Loss(Hinge{}), Loss(Squared{})}) {
    Setting setting(90, loss, 3, 3);
    const double optimum = setting.fit({}, {.tolerance = 1e-8}).report.objective.value_or(0);
    for (const Method method : {Method::automatic, Method::exact, Method::subsample,
                                Method::nystrom, Method::cells, Method::average}) {
      for (Index budget = 0; budget < 10'000; budget = 4 * budget + 1) {
        SCOPED_TRACE(std::string(name(method)) + " with " + std::to_string(budget));
        Counter counter;
        setting.problem.kernel = counter.kernel();
        const Report report = setting.fit({.evaluations = budget}, {.method = method}).report;
        EXPECT_EQ(counter.entries, report.kernel_evaluations);
        EXPECT_LE(report.kernel_evaluations, budget);
        EXPECT_LE(report.lower_bound.value_or(0), optimum);
      }
    }
  }
}

TEST(Memo, GivesEveryBlockRightAndAsksForNoEntryTwice) {
  const Data x = random_data(40, 2, 5);
  const Values expected = plain_gram(Gaussian{2}, x);
  Counter counter;
  const Kernel kernel = counter.kernel();
  const Oracle oracle(x.view(), kernel, 1 << 24);
  Meter meter;
  Gram gram = oracle.gram(all_indices(x.rows), meter);
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    const auto pick = [&](std::uint64_t own) {
      const Values chances = random_vector(x.rows, own);
      std::vector<Index> some = all_indices(x.rows);
      std::erase_if(some,
                    [&](Index i) { return chances[i] < 0.6 - 0.02 * static_cast<double>(seed); });
      return some;
    };
    const std::vector<Index> rows = pick(2 * seed);
    const std::vector<Index> columns = pick(2 * seed + 1);
    Values block(rows.size() * columns.size());
    gram.block<double>(rows, columns,
                       row_pointers(block.data(), std::ssize(rows), std::ssize(columns)));
    for (std::size_t at = 0; at < block.size(); ++at) {
      ASSERT_EQ(block[at],
                expected[rows[at / columns.size()] * x.rows + columns[at % columns.size()]]);
    }
  }
  EXPECT_EQ(counter.repeats, 0);
  EXPECT_EQ(meter.spent(), counter.entries);
}

TEST(Memo, MakesTheEarlierLandmarksOfAWarmStartFree) {
  const Setting setting(400, Squared{});
  KernelMemo memo;
  const auto [first, before] =
      setting.fit({.evaluations = 8000}, {.method = Method::nystrom, .memo = &memo});
  const auto [second, after] = setting.fit(
      {.evaluations = 8000}, {.method = Method::nystrom, .start = &first, .memo = &memo});
  EXPECT_LE(after.kernel_evaluations, 8000);
  EXPECT_GT(second.parts().support.size(), 1.8 * first.parts().support.size());
  EXPECT_LT(after.objective, before.objective);
}

TEST(Nystrom, RidgeSolvesItsNormalEquationsUnderEveryRule) {
  Setting setting(200, Squared{});
  setting.problem.intercept = false;
  for (const LandmarkRule rule :
       {LandmarkRule::uniform, LandmarkRule::rpcholesky, LandmarkRule::greedy, LandmarkRule::kmeans,
        LandmarkRule::labels}) {
    SCOPED_TRACE(name(rule));
    const auto [model, report] = setting.fit({.rank = 12}, {.landmarks = {rule}});
    ASSERT_EQ(report.method, Method::nystrom);
    const auto points =
        std::get<DenseRows<double>>(model.parts().support_vectors.view().storage()).values;
    const Data z{12, 3, {points.begin(), points.end()}};
    // (KᵀK + K_zz/(2C))·β = Kᵀy
    Values matrix = plain_gram(setting.problem.kernel, z);
    for (double& entry : matrix) entry /= 4;
    Values right(12);
    for (Index i = 0; i < setting.x.rows; ++i) {
      const auto k = [&](Index j) {
        return plain_kernel(setting.problem.kernel, setting.x.row(i), z.row(j));
      };
      for (Index j = 0; j < 12; ++j) right[j] += k(j) * setting.y[i];
      for (Index at = 0; at < 144; ++at) matrix[at] += k(at / 12) * k(at % 12);
    }
    EXPECT_THAT(model.parts().coefficients,
                ::testing::Pointwise(::testing::DoubleNear(1e-7), plain_solve(matrix, right)));
  }
}

TEST(Nystrom, ANearlySingularKernelGivesTheExactAnswerUnderEveryRule) {
  Setting setting(400, Squared{});
  for (Index i = 0; i < 400; ++i) setting.x.values[3 * i + 1] = setting.x.values[3 * i + 2] = 0;
  setting.problem.kernel = Gaussian{4};
  const double optimum = setting.fit({}).report.objective.value_or(0);
  for (const LandmarkRule rule : {LandmarkRule::uniform, LandmarkRule::rpcholesky,
                                  LandmarkRule::greedy, LandmarkRule::labels}) {
    for (std::uint64_t seed = 0; seed < 5; ++seed) {
      const auto [model, report] = setting.fit({.rank = 60}, {.seed = seed, .landmarks = {rule}});
      EXPECT_NEAR(report.objective.value_or(0), optimum, 1e-7) << name(rule);
      EXPECT_NEAR(plain_objective(model.parts(), setting.x, setting.y, 2), optimum, 1e-7)
          << name(rule);
    }
  }
}

TEST(Nystrom, StreamingGivesTheStoredAnswer) {
  for (const Loss& loss : {Loss(Logistic{}), Loss(Absolute{})}) {
    const Setting setting(3000, loss, 6);
    const Options options{.tolerance = 1e-4, .threads = 1, .landmarks = {.rows = all_indices(130)}};
    const Report stored = setting.fit({}, options).report;
    const Report streamed = setting.fit({.memory_bytes = 6 << 20}, options).report;
    EXPECT_THAT(streamed.notes, Contains(HasSubstr("130 landmarks (given, streamed)")));
    EXPECT_GT(streamed.kernel_evaluations, 3 * stored.kernel_evaluations);
    EXPECT_NEAR(streamed.objective.value_or(0), stored.objective.value_or(1), 1e-5);
  }
}

TEST(Nystrom, RepeatedLandmarksAreDroppedAndReported) {
  const Setting setting(60, Squared{});
  const auto [model, report] = setting.fit({}, {.landmarks = {.rows = {4, 9, 4, 4}}});
  EXPECT_THAT(model.parts().support, ::testing::ElementsAre(4, 9));
  EXPECT_THAT(report.notes, Contains(HasSubstr("Left out 2 landmarks")));
}

TEST(Hessian, SampledAndUpdatedSystemsAgreeWithAFreshOne) {
  const Data phi = random_data(1500, 20, 3);
  const Design design(phi.values.data(), 20, 20);
  const Values right = random_vector(21, 4);
  Meter meter;
  const auto solved = [&](Hessian& hessian, Index first) {
    WeightedRows curvatures;
    for (Index i = first; i < phi.rows; ++i) curvatures.add(i, 1 + static_cast<double>(i % 3));
    hessian.assign(curvatures, 0.5, meter);
    return hessian.solve(right, meter);
  };
  Values matrix(441);
  for (Index i = 100; i < phi.rows; ++i) {
    const auto at = [&](Index j) { return j < 20 ? phi.row(i)[j] : 1; };
    for (Index k = 0; k < std::ssize(matrix); ++k)
      matrix[k] += (1 + i % 3) * at(k / 21) * at(k % 21);
  }
  for (Index j = 0; j < 20; ++j) matrix[j * 22] += 0.5;
  const Values expected = plain_solve(matrix, right);

  Hessian updated(design, true, 1);
  (void)solved(updated, 0);
  EXPECT_THAT(solved(updated, 100), ::testing::Pointwise(::testing::DoubleNear(1e-13), expected));
  // With no uses it always samples. Its answer, of size 10⁻³, is good to a few percent.
  Hessian sampled(design, true, 0);
  EXPECT_THAT(solved(sampled, 100), ::testing::Pointwise(::testing::DoubleNear(1e-4), expected));
}

TEST(Features, EstimateEachKernelAndAreOrthogonalInBlocks) {
  const Data x = random_data(6, 4, 7);
  constexpr Index pairs = 20'000;
  for (const Kernel& kernel : {Kernel(Gaussian{0.4}), Kernel(Laplacian{0.3}),
                               Kernel(Matern{0.7, 0.5}), Kernel(Matern{0.7, 2.5})}) {
    Meter meter;
    const Matrix frequencies = draw_frequencies(kernel, pairs, 4, 1, meter);
    std::vector<Values> features(x.rows);
    FourierMap(frequencies)
        .for_each_row(x.view(), all_indices(x.rows), meter,
                      [&](Index i, auto line) { features[i].assign(line.begin(), line.end()); });
    EXPECT_EQ(meter.spent(), 2 * pairs * x.rows);
    for (Index i = 1; i < x.rows; ++i) {
      // A mean of cosines, each of variance at most 1: four standard errors.
      EXPECT_NEAR(dot(features[0].data(), features[i].data(), 2 * pairs) / pairs,
                  plain_kernel(kernel, x.row(0), x.row(i)), 4 / std::sqrt(pairs));
    }
    const double* omega = std::get<DenseRows<double>>(frequencies.view().storage()).values.data();
    EXPECT_EQ(std::abs(dot(omega, omega + 12, 4)) < 1e-12,
              !std::holds_alternative<Laplacian>(kernel));
  }
}

TEST(Cells, ShareOutEveryRowAndBeatASampleWhereTheKernelIsLocal) {
  for (const Index columns : {2, 150}) {
    Setting setting(3000, Squared{}, columns);
    // The rows lie on a plane, however many columns they have.
    for (Index at = 0; at < std::ssize(setting.x.values); ++at) {
      setting.x.values[at] = setting.x.values[at / columns * columns + at % 2];
    }
    for (Index i = 0; i < 3000; ++i)
      setting.y[i] = std::sin(25 * setting.x.row(i)[0]) * std::cos(25 * setting.x.row(i)[1]);
    setting.problem.kernel = Gaussian{300.0 / static_cast<double>(columns)};
    const auto [model, report] = setting.fit({.evaluations = 200'000});
    ASSERT_EQ(report.method, Method::cells);
    EXPECT_THAT(report.reason, HasSubstr("Using cells"));
    EXPECT_FALSE(report.gap);

    Values totals(3000);
    Meter meter;
    route(model.parts().partition, setting.problem.kernel, setting.x.view(), all_indices(3000),
          meter, [&](Index, Indices rows, std::span<const double> weights) {
            for (std::size_t k = 0; k < rows.size(); ++k) totals[rows[k]] += weights[k];
          });
    EXPECT_THAT(totals, ::testing::Each(::testing::DoubleNear(1, 1e-12)));
    const Model sample = setting.fit({.evaluations = 200'000}, {.method = Method::subsample}).model;
    EXPECT_LT(certify(model, setting.x.view(), setting.y).training_loss.value_or(1),
              certify(sample, setting.x.view(), setting.y).training_loss.value_or(0) / 3);
  }
}

TEST(Automatic, UsesAllTheRowsAtOnceWhereAPartWouldUnderfit) {
  Setting setting(4000, Squared{}, 30);
  for (Index i = 0; i < 4000; ++i)
    setting.y[i] = std::reduce(&setting.x.row(i)[0], &setting.x.row(i)[29]);
  setting.problem = {.kernel = Gaussian{0.02}, .loss = Squared{}, .alpha = {10}};
  const auto loss = [&](Method method) {
    const Model model = setting.fit({.evaluations = 300'000}, {.method = method}).model;
    return certify(model, setting.x.view(), setting.y).training_loss.value_or(-1);
  };
  EXPECT_LT(loss(Method::automatic), loss(Method::subsample) / 2);
}

TEST(Automatic, SurvivesLimitsThatItsPilotCannotUse) {
  const Setting setting(600, Hinge{}, 3, 120);
  EXPECT_GT(setting.fit({.evaluations = 60'000}).report.rows_used, 240);
  EXPECT_EQ(setting.fit({.evaluations = 0, .rank = 0}).report.rows_used, 0);
}

TEST(Nystrom, DoesNotClaimToConvergeWhereRoundingHidesAFeature) {
  Setting setting(200, Squared{});
  for (Index i = 0; i < 200; ++i) setting.x.values[3 * i] += 1e7;
  setting.problem.kernel = Linear{};
  EXPECT_EQ(setting.fit({.rank = 50}, {.method = Method::nystrom}).report.stop_reason,
            StopReason::precision);
}

TEST(Average, KeepsLambdaInEachPart) {
  // Rows this far apart do not interact, so a part of n rows has a = y/(1 + λn/2), and k parts'
  // mean a k-th of it.
  Setting setting(120, Squared{});
  setting.problem = {
      .kernel = Gaussian{1e6}, .loss = Squared{}, .lambda = 0.01, .intercept = false};
  const auto [model, report] = setting.fit({.evaluations = 2000}, {.method = Method::average});
  ASSERT_THAT(report.notes, Contains(HasSubstr("4 models, fitted on 30 rows")));
  for (Index i = 0; i < 120; ++i)
    EXPECT_NEAR(by_row(model.parts())[i], setting.y[i] / 1.15 / 4, 1e-9);
}

TEST(Compress, StatesItsDistanceAndMeetsItsGoal) {
  const Setting setting(150, Hinge{});
  const Model model = setting.fit({}).model;
  double last = infinity;
  for (const CompressionGoal& goal :
       {CompressionGoal{.rank = 0}, {.rank = 10}, {.rank = 30}, {.distance = 0.05}}) {
    const auto [small, distance, evaluations] = compress(model, goal);
    Values difference = by_row(model.parts());
    std::ranges::transform(difference, by_row(small.parts()), difference.begin(), std::minus());
    const double truth =
        std::sqrt(plain_squared_norm(setting.problem.kernel, setting.x, difference));
    EXPECT_GE(distance, truth);
    EXPECT_NEAR(distance, truth, 1e-8);
    EXPECT_LT(distance, last);
    last = distance;
    EXPECT_LE(distance, goal.distance.value_or(infinity));
    EXPECT_LE(std::ssize(small.parts().support),
              goal.rank.value_or(std::ssize(model.parts().support)));
  }
}

TEST(CustomKernel, ItsExceptionsReachTheCallerAndAnIndefiniteOneGetsNoGap) {
  Setting setting(60, Hinge{}, 3, 3);
  setting.problem.kernel =
      Custom{.block = [](auto&, auto&, auto) { throw std::range_error("mine"); }};
  EXPECT_THROW((void)setting.fit({}), std::range_error);
  setting.problem.kernel = Custom{.block = [](const MatrixView& a, const MatrixView& b, auto out) {
    for (Index at = 0; at < std::ssize(out); ++at) {
      out[at] =
          std::abs(value_at(a, at / b.rows(), 0) - value_at(b, at % b.rows(), 0)) < 0.5 ? 1 : 0;
    }
  }};
  const auto [model, report] = setting.fit({});
  EXPECT_FALSE(report.gap);
  EXPECT_THAT(certify(model, setting.x.view(), setting.y).notes,
              Contains(HasSubstr("not positive semi-definite")));
  EXPECT_THROW((void)from_bytes(to_bytes(model)).predict(setting.x.view()), std::invalid_argument);
}

}  // namespace
}  // namespace mercer::testing

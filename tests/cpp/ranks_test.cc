// Fits and certificates on several ranks, beside one process's and the plain twins'.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "data/matrix_builder.h"
#include "threaded_ranks.h"
#include "twins.h"

namespace mercer::testing {
namespace {

/// Rows sorted by their target and cut unevenly, so that a shard may lack a class.
struct SharedCase {
  SharedCase(Index rows, const Loss& loss, int classes = 2, double density = 1)
      : x(random_data(rows, density < 1 ? 30 : 3, 1, density)),
        problem{.kernel = Gaussian{1}, .loss = loss, .c = 2} {
    const std::vector<double> given =
        is_classification(loss) ? noisy_labels(x, classes, 2) : noisy_targets(x, 2);
    std::vector<Index> order = all_indices(rows);
    std::ranges::stable_sort(order, {}, [&](Index i) { return given[i]; });
    y = gather(given, order);
    std::vector<double> values;
    for (const Index i : order) values.insert(values.end(), x.row(i).begin(), x.row(i).end());
    x.values = values;
    stored = density < 1 ? x.as_csr() : x.as_float();
  }

  /// What call(x, y, communicator) gives on each of three ranks: a result, or an error's message.
  template <class Result, class Call>
  std::vector<std::variant<std::string, Result>> on_each(Call call) const {
    const std::array<Index, 4> cuts{0, x.rows / 5, x.rows / 2, x.rows};
    std::vector<std::variant<std::string, Result>> outcomes(3);
    on_ranks(3, [&](Communicator& ranks) {
      const Index begin = cuts[ranks.rank()];
      const Index end = cuts[ranks.rank() + 1];
      try {
        outcomes[ranks.rank()] =
            call(slice_of(stored, begin, end), std::span(y).subspan(begin, end - begin), ranks);
      } catch (const std::exception& error) {
        outcomes[ranks.rank()] = error.what();
      }
    });
    return outcomes;
  }

  [[nodiscard]] Model fit_shared(const Limits& limits, const Options& options = {}) const {
    const auto models =
        on_each<Model>([&](const Matrix& own, Targets targets, Communicator& ranks) {
          Options chosen = options;
          chosen.communicator = &ranks;
          return fit(own, targets, problem, limits, chosen).model;
        });
    if (const auto* error = std::get_if<0>(&models[0])) throw std::runtime_error(*error);
    for (const auto& model : models)
      EXPECT_EQ(get<1>(model).predict(stored), get<1>(models[0]).predict(stored));
    return get<1>(models[0]);
  }

  [[nodiscard]] Certificate certify_shared(const Model& model,
                                           std::optional<Index> budget = {}) const {
    const auto last =
        on_each<Certificate>([&](const Matrix& own, Targets targets, Communicator& ranks) {
          return certify(model, own, targets, budget, {.communicator = &ranks});
        })[2];
    if (const auto* error = std::get_if<0>(&last)) throw std::runtime_error(*error);
    return get<1>(last);
  }

  Data x;
  std::vector<double> y;
  Problem problem;
  Matrix stored;
};

TEST(Ranks, ExactFitsHaveTheirTrueObjectiveAndTheBoundOfOneProcess) {
  for (const Loss& loss : {Loss(Hinge{}), Loss(Squared{}), Loss(EpsilonInsensitive{0.1})}) {
    for (const double density : {1.0, 0.1}) {
      const SharedCase c(120, loss, 2, density);
      const Model model = c.fit_shared({}, {.tolerance = 1e-7});
      const Report& report = model.parts().report;
      EXPECT_EQ(report.method, Method::exact);
      EXPECT_NEAR(*report.objective, plain_objective(model.parts(), c.x, c.y, 2), 1e-10);
      EXPECT_NEAR(*report.lower_bound,
                  *fit(c.stored, c.y, c.problem, {}, {.tolerance = 1e-7}).report.lower_bound, 1e-7);
      EXPECT_LT(*c.certify_shared(model).gap, 1e-6);
    }
  }
}

TEST(Ranks, SolveSeveralWorkingSetsOnRowsThatEachHasPutInOrder) {
  // So narrow a kernel makes tiles negligible, and more variables free than one set holds.
  SharedCase c(9000, EpsilonInsensitive{0.01});
  c.problem.kernel = Gaussian{400};
  const Model model = c.fit_shared({}, {.method = Method::exact});
  const Report& report = model.parts().report;
  const Report alone = fit(c.stored, c.y, c.problem).report;
  EXPECT_EQ(report.stop_reason, StopReason::converged);
  EXPECT_NEAR(*report.objective, *certify(model, c.stored, c.y).objective, 1e-6);
  EXPECT_LE(*report.lower_bound, *alone.objective);
  EXPECT_NEAR(*report.lower_bound, *alone.lower_bound, 1e-4 * *alone.objective);
}

TEST(Ranks, ServeACompositeKernel) {
  SharedCase c(120, Hinge{});
  c.problem.kernel = applied({.kernel = Gaussian{}, .columns = {2, 0}, .gammas = {1, 3}}) +
                     0.5 * Laplacian{} * Linear{};
  const Model model = c.fit_shared({}, {.tolerance = 1e-7});
  EXPECT_NEAR(*model.parts().report.objective, plain_objective(model.parts(), c.x, c.y, 2), 1e-10);
  EXPECT_LT(*c.certify_shared(model).gap, 1e-6);
}

TEST(Ranks, NystromAndFeaturesAreThoseOfOneProcessForEveryLossAndInABall) {
  for (const Loss& loss : {Loss(Hinge{}), Loss(Logistic{}), Loss(Squared{}), Loss(Absolute{})}) {
    SharedCase c(150, loss, 3);
    if (std::holds_alternative<Squared>(loss)) c.problem.radius = 0.5;
    const Options given{.tolerance = 1e-6, .landmarks = {.rows = {149, 3, 77, 40, 110, 20}}};
    const Report shared = c.fit_shared({}, given).parts().report;
    const Report alone = fit(c.stored, c.y, c.problem, {}, given).report;
    EXPECT_NEAR(*shared.objective, *alone.objective, 1e-6);
    EXPECT_NEAR(*shared.lower_bound, *alone.lower_bound, 1e-4);
    const Options drawn{.method = Method::features, .tolerance = 1e-6};
    EXPECT_NEAR(*c.fit_shared({.rank = 8}, drawn).parts().report.training_loss,
                *fit(c.stored, c.y, c.problem, {.rank = 8}, drawn).report.training_loss, 1e-4);
  }
}

TEST(Ranks, KeepToOneBudgetAndCertifyAsOneProcessDoes) {
  const SharedCase c(400, Hinge{});
  const double optimum = *fit(c.stored, c.y, c.problem, {}, {.tolerance = 1e-8}).report.objective;
  using enum Method;
  for (const Method method : {automatic, exact, subsample, nystrom, features, cells, average}) {
    for (const Index budget : {0, 900, 20'000}) {
      SCOPED_TRACE(std::string(name(method)) + " " + std::to_string(budget));
      const Model model = c.fit_shared({.evaluations = budget}, {.method = method});
      EXPECT_LE(model.parts().report.kernel_evaluations, budget);
      EXPECT_LE(model.parts().report.lower_bound.value_or(0), optimum);
      if (budget < 20'000) continue;
      const Certificate shared = c.certify_shared(model);
      const Certificate alone = certify(model, c.stored, c.y);
      EXPECT_NEAR(*shared.training_loss, *alone.training_loss, 1e-12);
      EXPECT_LT(*shared.training_loss, 0.8);  // A constant's is 1.
      EXPECT_NEAR(shared.objective.value_or(-1), alone.objective.value_or(-1), 1e-12);
      // At a kink, one process takes a landmark's dual variable from its coefficient.
      EXPECT_NEAR(*shared.lower_bound, *alone.lower_bound, method == nystrom ? 1e-2 : 1e-9);
      EXPECT_LE(*shared.lower_bound, optimum);
      EXPECT_LE(c.certify_shared(model, 30'000).kernel_evaluations, 30'000);
    }
  }
}

double log_loss_of(const Model& model, const SharedCase& c) {
  const std::vector<double> probabilities = model.probabilities(c.stored);
  double sum = 0;
  for (std::size_t i = 0; i < c.y.size(); ++i) {
    const auto own = std::ranges::find(model.classes(), c.y[i]) - model.classes().begin();
    sum -= std::log(probabilities[i * model.classes().size() + own]);
  }
  return sum / static_cast<double>(c.y.size());
}

TEST(Ranks, GiveProbabilitiesAsGoodAsOneProcessDoes) {
  const SharedCase c(900, Hinge{}, 3);
  const Options options{.probabilities = true};
  // On folds, on rows that the model does without, and after a trial.
  for (const Limits& limits : {Limits{}, {.evaluations = 100'000}, {.rank = 30}}) {
    const Model model = c.fit_shared(limits, options);
    EXPECT_THAT(model.parts().report.warnings, ::testing::IsEmpty());
    EXPECT_LE(model.parts().report.kernel_evaluations, limits.evaluations.value_or(1 << 30));
    EXPECT_LT(log_loss_of(model, c),
              1.15 * log_loss_of(fit(c.stored, c.y, c.problem, limits, options).model, c));
  }
}

TEST(Ranks, ResumeFromAnEarlierModel) {
  const SharedCase c(400, Hinge{});
  const Model exact = c.fit_shared({});
  const Report again = c.fit_shared({}, {.start = &exact}).parts().report;
  EXPECT_LT(10 * again.iterations[0], exact.parts().report.iterations[0]);
  EXPECT_NEAR(*again.objective, *exact.parts().report.objective, *exact.parts().report.gap);

  const Model narrow = c.fit_shared({.rank = 5}, {.seed = 1});
  const Model wide = c.fit_shared({.rank = 10}, {.seed = 2, .start = &narrow});
  EXPECT_THAT(wide.parts().support, ::testing::IsSupersetOf(narrow.parts().support));
}

TEST(Ranks, TightenABoundAndCertifyASampleAndANuForm) {
  SharedCase c(400, Hinge{});
  const double optimum = *fit(c.stored, c.y, c.problem, {}, {.tolerance = 1e-8}).report.objective;
  const Model sample =
      c.fit_shared({.evaluations = 30'000}, {.method = Method::subsample, .certified = true});
  const Report& report = sample.parts().report;
  EXPECT_LE(report.kernel_evaluations, 30'000);
  EXPECT_NEAR(*report.objective, plain_objective(sample.parts(), c.x, c.y, 2), 1e-10);
  EXPECT_LT(*report.lower_bound, 0.9 * optimum);
  const Certificate tight = c.certify_shared(sample, 1'000'000);
  EXPECT_LE(tight.kernel_evaluations, 1'000'000);
  EXPECT_THAT(*tight.lower_bound,
              ::testing::AllOf(::testing::Le(optimum), ::testing::Gt(0.999 * optimum)));

  c.problem = {.kernel = Gaussian{1}, .nu = 0.5};
  const Model nu = c.fit_shared({});
  EXPECT_NEAR(*c.certify_shared(nu).gap, *certify(nu, c.stored, c.y).gap, 1e-10);
}

TEST(Ranks, PayNothingForRowsOfNoWeightEvenIfAShardHasNoOthers) {
  const SharedCase c(400, Squared{});
  for (const Method method : {Method::subsample, Method::nystrom}) {
    const auto outcomes = c.on_each<std::pair<Report, Certificate>>(
        [&](const Matrix& own, std::span<const double> y, Communicator& ranks) {
          std::vector<double> weights(y.size());
          for (std::size_t i = 0; ranks.rank() > 0 && i < y.size(); i += 2) weights[i] = 1;
          const auto [model, report] =
              fit(own, {y, weights}, c.problem, {.evaluations = 10'000},
                  {.method = method, .certified = true, .communicator = &ranks});
          return std::pair(report,
                           certify(model, own, {y, weights}, 1'000'000, {.communicator = &ranks}));
        });
    ASSERT_EQ(outcomes[0].index(), 1) << get<0>(outcomes[0]);
    const auto& [report, certificate] = get<1>(outcomes[0]);
    EXPECT_LE(report.kernel_evaluations, 10'000);
    ASSERT_TRUE(report.gap) << name(method);
    EXPECT_NEAR(*report.objective, *certificate.objective, 1e-8);
    EXPECT_LE(*report.lower_bound, *certificate.lower_bound);
    EXPECT_LT(*certificate.gap, 0.5 * *certificate.objective);
  }
}

TEST(Ranks, TuneAsOneProcessDoes) {
  SharedCase c(300, Hinge{});
  c.problem.c.reset();
  const Search search{.gammas = {0.01, 1}, .lambdas = {1e-3, 1}};
  const Tuning alone = tune(c.stored, c.y, c.problem, search);
  for (const auto& outcome :
       c.on_each<Tuning>([&](const Matrix&own, Targets y, Communicator&ranks) {
         return tune(own, y, c.problem, search, {}, {.communicator = &ranks});
       })) {
    ASSERT_EQ(outcome.index(), 1) << get<0>(outcome);
    const Tuning& shared = get<1>(outcome);
    EXPECT_EQ(shared.model.problem(), alone.model.problem());
    EXPECT_EQ(shared.trials.at(*shared.best).scores, alone.trials.at(*alone.best).scores);
    EXPECT_NEAR(*shared.model.parts().report.objective, *alone.model.parts().report.objective,
                1e-3);
  }
}

TEST(Ranks, AllThrowWhatOneOfThemFinds) {
  const SharedCase c(60, Squared{});
  const auto messages = [&](auto spoil) {
    std::vector<std::string> texts;
    for (const auto& outcome :
         c.on_each<Model>([&](const Matrix&own, std::span<const double> y, Communicator&ranks) {
           std::vector<double> targets(y.begin(), y.end());
           Problem problem = c.problem;
           if (ranks.rank() == 1) spoil(targets, problem);
           return fit(own, targets, problem, {}, {.communicator = &ranks}).model;
         })) {
      texts.push_back(get<0>(outcome));
    }
    return texts;
  };
  EXPECT_THAT(messages([](auto& y, auto&) { y[4] = std::nan(""); }),
              ::testing::Each("on rank 1: y contains NaN at row 4 (from 0)"));
  EXPECT_THAT(messages([](auto&, auto& problem) { problem.c = 3; }),
              ::testing::Each("on rank 1: the problem is not rank 0's"));
}

TEST(Ranks, AllStopWhenOneIsCancelled) {
  const SharedCase c(200, Hinge{});
  const std::atomic<bool> cancel = true;
  using enum Method;
  for (const Method method : {exact, nystrom, features, cells, average}) {
    const Limits limits = method == exact ? Limits{} : Limits{.evaluations = 10'000};
    for (const auto& outcome :
         c.on_each<Report>([&](const Matrix&own, Targets y, Communicator&ranks) {
           const Options options{.method = method,
                                 .cancel = ranks.rank() == 2 ? &cancel : nullptr,
                                 .communicator = &ranks};
           return fit(own, y, c.problem, limits, options).report;
         })) {
      EXPECT_EQ(get<1>(outcome).stop_reason, StopReason::cancelled) << name(method);
    }
  }
}

}  // namespace
}  // namespace mercer::testing

// Budgets, deadlines and certificates.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "twins.h"

namespace mercer::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;

const std::vector<Loss> losses{Hinge{}, EpsilonInsensitive{0.1}, Squared{}};

struct Case {
  Case(Index rows, const Loss& loss, int classes = 2, const Kernel& kernel = Gaussian{2})
      : x(random_data(rows, 3, 1)),
        y(is_classification(loss) ? noisy_labels(x, classes, 2) : noisy_targets(x, 2)),
        problem{.kernel = kernel, .loss = loss, .c = 2} {}

  [[nodiscard]] FitResult fit(const Limits& limits, const Options& options = {}) const {
    return mercer::fit(x.view(), y, problem, limits, options);
  }
  /// The objective of any model is at least the optimum; this one's is within 10⁻⁹ of it.
  [[nodiscard]] double optimum() const {
    return plain_objective(fit({}, {.tolerance = 1e-9}).model.parts(), x, y, 2);
  }

  Data x;
  std::vector<double> y;
  Problem problem;
};

TEST(Budget, IsNeverExceededAndEveryBoundHolds) {
  for (const Loss& loss : losses) {
    for (const Kernel& kernel : {Kernel(Gaussian{2}), Kernel(Linear{})}) {
      const Case c(150, loss, 2, kernel);
      const double optimum = c.optimum();
      for (const Method method : {Method::subsample, Method::exact}) {
        for (Index budget = 0; budget < 3'000'000; budget = 3 * budget + 1) {
          SCOPED_TRACE(std::string(name(loss)) + " with " + std::to_string(budget));
          const auto [model, report] =
              c.fit({.evaluations = budget}, {.method = method, .certified = budget % 2 == 0});
          ASSERT_LE(report.kernel_evaluations, budget);
          // One triangle is always enough. A sparse solution, or the linear kernel, may need less.
          // A solve may also be stopped when its gap is already small.
          const bool has_converged = report.stop_reason == StopReason::converged;
          const bool is_enough =
              budget > 20'000 || (has_converged && report.gap.value_or(1) < 1e-3);
          EXPECT_EQ(report.stop_reason, is_enough ? StopReason::converged : StopReason::budget);
          const double objective = plain_objective(model.parts(), c.x, c.y, 2);
          const Certificate certificate = certify(model, c.x.view(), c.y);
          EXPECT_NEAR(certificate.objective.value_or(-1), objective, 1e-9);
          EXPECT_LE(certificate.lower_bound.value_or(1e9), optimum);
          ASSERT_EQ(report.gap.has_value(),
                    report.method == Method::exact || budget % 2 == 0 || report.rows_used == 0);
          EXPECT_LE(report.lower_bound.value_or(0), optimum);
          EXPECT_GE(report.gap.value_or(1e9), objective - optimum);
        }
      }
    }
  }
}

TEST(Budget, BuysTheRootOfTwiceItsSizeInRowsAndMoreWhereRowsSettle) {
  const auto sample = [](const Case& c, std::uint64_t seed) {
    return c.fit({.evaluations = 500'000}, {.method = Method::subsample, .seed = seed});
  };
  const Case dense(3000, Squared{});
  const Report full = sample(dense, 0).report;
  const Index for_validation = full.rows_used * full.validation.value().rows;
  EXPECT_LE(for_validation, 50'000);
  EXPECT_NEAR(full.rows_used, 0.99 * std::sqrt(2 * (500'000 - for_validation)), 10);
  const Case sparse(3000, Hinge{});
  const auto [model, report] = sample(sparse, 0);
  EXPECT_GT(report.rows_used, 1200);
  EXPECT_GT(report.kernel_evaluations, 450'000);
  EXPECT_EQ(sample(sparse, 0).model.parts().support, model.parts().support);
  EXPECT_NE(sample(sparse, 1).model.parts().support, model.parts().support);
}

TEST(Budget, ASampleHoldsEveryClassHoweverRare) {
  Case c(2000, Hinge{});
  c.y[77] = 9;
  EXPECT_EQ(c.fit({.evaluations = 2000}).model.parts().class_sizes[2], 1);
}

TEST(Budget, AHeavyRareClassIsSampledWholeAndKeepsItsShareOfTheWeight) {
  Case c(4000, Hinge{});
  for (Index i = 0; i < c.x.rows; ++i) c.y[i] = i < 40 ? 1 : 0;
  c.problem = {.kernel = Gaussian{0}, .c = 1, .class_weights = {{1, 50}}};
  // The classes cannot be told apart, so each row of the lighter one is at its bound, C·weight.
  const ModelParts parts = c.fit({.rank = 400}, {.method = Method::subsample}).model.parts();
  const Index spared = parts.report.validation.value().rows;
  EXPECT_EQ(parts.class_sizes[1], 40 - spared / 100);
  EXPECT_DOUBLE_EQ(parts.coefficients.back(), -50.0 * 400 / static_cast<double>(4000 - spared));
}

TEST(Budget, ACertifiedFitKeepsItsReserveWhenAStageOverruns) {
  Case c(2000, EpsilonInsensitive{0.01}, 2, Gaussian{20});
  c.problem.c = 100;
  const Report report = c.fit({.evaluations = 4'000'000, .memory_bytes = 3 << 20},
                              {.method = Method::subsample, .certified = true, .threads = 1})
                            .report;
  EXPECT_EQ(report.method, Method::subsample);
  EXPECT_TRUE(report.gap);
  EXPECT_LE(report.kernel_evaluations, 4'000'000);
}

TEST(Budget, TheExactMethodSharesItAmongThePairs) {
  const Case c(1200, Hinge{}, 4);
  const auto [model, report] = c.fit({.evaluations = 200'000}, {.method = Method::exact});
  EXPECT_EQ(report.stop_reason, StopReason::budget);
  EXPECT_LE(report.kernel_evaluations, 200'000);
  EXPECT_GT(std::ranges::min(report.iterations), 0);
  EXPECT_GE(report.gap, certify(model, c.x.view(), c.y).gap);
}

TEST(Limits, TooSmallForAnythingGiveTheBestConstant) {
  const Data x = random_data(5, 2, 3);
  const std::vector<double> y{1, 2, 2, 2, 13};
  for (const Limits& limits : {Limits{.evaluations = 0}, Limits{.rank = 0}, Limits{.seconds = 0}}) {
    for (const auto& [loss, best] :
         {std::pair<Loss, double>{Hinge{}, 2}, {EpsilonInsensitive{0}, 2}, {Squared{}, 4}}) {
      const auto [model, report] = fit(x.view(), y, {.loss = loss}, limits);
      EXPECT_EQ(model.predict(x.view()), std::vector(5, best));
      EXPECT_NE(report.stop_reason, StopReason::converged);
      EXPECT_THAT(report.warnings, Contains(HasSubstr("predicts a constant")));
    }
  }
}

TEST(Limits, RankBoundsTheSupportVectors) {
  const auto [model, report] = Case(300, Squared{}).fit({.rank = 40});
  EXPECT_EQ(model.parts().support.size(), 40);
  EXPECT_EQ(report.stop_reason, StopReason::rank);
}

TEST(Limits, AnAmpleTimeLimitGivesTheExactModel) {
  const Case c(1500, Hinge{});
  const auto [model, report] = c.fit({.seconds = 1e6});
  EXPECT_EQ(report.stop_reason, StopReason::converged);
  EXPECT_EQ(model.parts().coefficients, c.fit({}).model.parts().coefficients);
}

TEST(Limits, TooLittleMemoryIsRefusedWithTheLeastThatWouldDo) {
  const Case c(400, Hinge{});
  for (const Method method :
       {Method::exact, Method::automatic, Method::subsample, Method::nystrom, Method::features}) {
    std::string message;
    try {
      (void)c.fit({.memory_bytes = 1000}, {.method = method});
    } catch (const MemoryLimitError& error) {
      message = error.what();
    }
    ASSERT_THAT(message, HasSubstr("at least "));
    const Index least = std::stoll(message.substr(message.find("at least ") + 9));
    EXPECT_THROW((void)c.fit({.memory_bytes = least - 1}, {.method = method}), MemoryLimitError);
    const Report report = c.fit({.memory_bytes = least}, {.method = method}).report;
    EXPECT_GT(report.rows_used, 0) << name(method);
    EXPECT_EQ(report.stop_reason,
              method == Method::exact ? StopReason::converged : StopReason::memory_limit);
  }
}

TEST(Limits, TheIterationLimitIsKeptAndTheGapCoversWhatIsLeft) {
  const Case c(300, Hinge{});
  const auto [model, report] = c.fit({}, {.max_iterations = 10});
  EXPECT_EQ(report.stop_reason, StopReason::iteration_limit);
  EXPECT_EQ(report.iterations[0], 10);
  EXPECT_GE(report.gap, plain_objective(model.parts(), c.x, c.y, 2) - c.optimum());
}

TEST(Gap, CoversAPairOfClassesThatHaveNoWeight) {
  Case c(60, Hinge{}, 4);
  c.problem.class_weights = {{2, 0}, {3, 0}};
  EXPECT_LT(c.fit({}).report.gap.value_or(1), 1e-3);
}

TEST(Cancelling, EndsAFitWithAModelAndOtherCallsWithAnException) {
  const std::atomic<bool> cancel = true;
  for (const Loss& loss : losses) {
    const Case c(100, loss);
    const auto [stopped, report] = c.fit({}, {.cancel = &cancel});
    EXPECT_EQ(report.stop_reason, StopReason::cancelled);
    EXPECT_EQ(stopped.predict(c.x.view()).size(), 100);
    const Model model = c.fit({}).model;
    EXPECT_THROW((void)model.predict(c.x.view(), {.cancel = &cancel}), Cancelled);
    EXPECT_THROW((void)certify(model, c.x.view(), c.y, {}, {.cancel = &cancel}), Cancelled);
  }
}

TEST(Cancelling, FromTheProgressCallbackLeavesAConsistentModel) {
  const Case c(20'000, EpsilonInsensitive{0}, 2, Laplacian{0.5});
  std::atomic<bool> cancel = false;
  const auto progress = [&](const Progress& now) { cancel = now.kernel_evaluations > 1'000'000; };
  const auto [model, report] =
      c.fit({}, {.tolerance = 1e-9, .cancel = &cancel, .progress = progress});
  EXPECT_EQ(report.stop_reason, StopReason::cancelled);
  const Certificate certificate = certify(model, c.x.view(), c.y);
  EXPECT_TRUE(certificate.notes.empty());
  EXPECT_GE(report.gap.value_or(1e9), certificate.gap.value_or(1e10));
}

TEST(Certify, ABudgetTightensTheBoundToTheOptimum) {
  for (const Loss& loss : losses) {
    const Case c(300, loss);
    const double optimum = c.optimum();
    const Model model = c.fit({.rank = 50}, {.method = Method::subsample}).model;
    const Certificate plain = certify(model, c.x.view(), c.y);
    EXPECT_LT(plain.lower_bound, 0.9 * optimum);
    for (const Index budget : {20'000, 200'000, 20'000'000}) {
      const Certificate tight = certify(model, c.x.view(), c.y, budget);
      EXPECT_LE(tight.kernel_evaluations, budget);
      EXPECT_NEAR(tight.objective.value(), plain.objective.value(), 1e-13);
      EXPECT_GE(tight.lower_bound, budget > 1'000'000 ? 0.9999 * optimum : plain.lower_bound);
      EXPECT_LE(tight.lower_bound, optimum);
    }
    const Certificate unpaid = certify(model, c.x.view(), c.y, 10);
    EXPECT_FALSE(unpaid.objective);
    EXPECT_THAT(unpaid.notes, Contains(HasSubstr("too small")));
  }
}

TEST(Certify, HoldsOnReorderedRowsAndOnOtherRows) {
  for (const Loss& loss : losses) {
    const Case c(120, loss, 3);
    const Model model = c.fit({}).model;
    const Certificate own = certify(model, c.x.view(), c.y);

    Case reversed = c;
    for (Index i = 0; i < c.x.rows; ++i) {
      std::ranges::copy(c.x.row(c.x.rows - 1 - i), &reversed.x.values[i * c.x.columns]);
    }
    std::ranges::reverse(reversed.y);
    EXPECT_NEAR(certify(model, reversed.x.as_csr(), reversed.y).gap.value_or(1),
                own.gap.value_or(0), 1e-10);

    Case nudged = c;
    for (double& value : nudged.x.values) value += 1e-9;
    const Certificate other = certify(model, nudged.x.view(), nudged.y);
    EXPECT_NEAR(other.objective.value_or(0), own.objective.value_or(1), 1e-6);
    EXPECT_GT(other.lower_bound, 0);
    EXPECT_LE(other.lower_bound, own.objective);

    // With smaller weights, the model's coefficients are outside the box and must be scaled in.
    const std::vector<double> light(c.x.rows, 0.1);
    const Report best = fit(c.x.view(), {c.y, light}, c.problem, {}, {.tolerance = 1e-9}).report;
    EXPECT_LE(certify(model, c.x.view(), {c.y, light}).lower_bound, best.objective);
  }
}

}  // namespace
}  // namespace mercer::testing

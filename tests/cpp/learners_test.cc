// The C++ interface of the learners from the literature. tests/python has their mathematics.
#include <gtest/gtest.h>
#include <mercer/online.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <stdexcept>

#include "twins.h"

namespace mercer::testing {
namespace {

constexpr std::array from_the_literature{
    Method::budget_perceptron, Method::forgetron, Method::batch_perceptron,
    Method::doubly_stochastic, Method::cur,       Method::early_stopping};

TEST(Objection, IsWhatFitRefusesWith) {
  const Data x = random_data(12, 2, 1);
  const std::vector<double> y = noisy_labels(x, 2, 2);
  const std::vector<Problem> problems{
      {}, {.kernel = Sigmoid{}}, {.loss = Squared{}}, {.radius = 1}, {.nu = 0.5}};
  int objections = 0;
  for (int k = 0; k <= static_cast<int>(Method::early_stopping); ++k) {
    const auto method = static_cast<Method>(k);
    ASSERT_EQ(make_method(name(method)), method);
    for (const Problem& problem : problems) {
      std::optional<std::string> refusal;
      try {
        (void)fit(x.view(), y, problem, {.evaluations = 150}, {.method = method});
      } catch (const std::invalid_argument& error) {
        refusal = error.what();
        ++objections;
      }
      EXPECT_EQ(objection(method, problem), refusal) << name(method);
    }
  }
  EXPECT_EQ(objections, 5 + 3 + 2 + 10);
}

TEST(Learners, KeepEveryBudgetAndRank) {
  const Data x = random_data(60, 3, 3);
  const std::vector<double> y = noisy_labels(x, 3, 4);
  for (const Method method : from_the_literature) {
    for (const Index budget : {3, 9, 40, 250, 2000}) {
      for (const Index rank : {1, 3, 20}) {
        const auto [model, report] = fit(x.view(), y, {.kernel = Gaussian{}},
                                         {.evaluations = budget, .rank = rank}, {.method = method});
        const ModelParts& parts = model.parts();
        EXPECT_LE(report.kernel_evaluations, budget) << name(method);
        EXPECT_LE(parts.fourier ? 2 * parts.fourier->frequencies.rows() : std::ssize(parts.support),
                  rank)
            << name(method);
        EXPECT_NE(report.stop_reason, StopReason::converged) << name(method);
      }
    }
  }
}

TEST(Learners, ReturnAModelWhenCancelledOnTheWay) {
  const Data x = random_data(80, 3, 5);
  const std::vector<double> y = noisy_labels(x, 2, 6);
  for (const Method method : from_the_literature) {
    std::atomic<bool> cancel = method == Method::doubly_stochastic;
    Index entries = 0;
    const auto block = [&](const MatrixView& a, const MatrixView& b, std::span<double> out) {
      std::ranges::fill(out, 1.0);
      cancel = (entries += a.rows() * b.rows()) > 70;
    };
    const Problem problem{.kernel = cancel ? Kernel(Gaussian{}) : Custom{.block = block}};
    const Report report =
        fit(x.view(), y, problem, {}, {.method = method, .cancel = &cancel}).report;
    EXPECT_EQ(report.stop_reason, StopReason::cancelled) << name(method);
    EXPECT_EQ(report.kernel_evaluations, entries) << name(method);
  }
}

TEST(OnlineLearner, ResumesFromItsFileAndSurvivesAFailedBatch) {
  const Data x = random_data(90, 3, 7);
  const std::vector<double> y = noisy_labels(x, 3, 8);
  const auto feed = [&](OnlineLearner& learner, Index begin, Index count,
                        const Execution& execution) {
    learner.partial_fit({std::span(x.values).subspan(3 * begin, 3 * count), count, 3},
                        std::span(y).subspan(begin, count), execution);
  };
  const OnlineOptions options{.rank = 12, .seed = 9};
  for (const Method method : {Method::budget_perceptron, Method::forgetron}) {
    OnlineLearner whole(method, {}, {2, 0, 1}, options);
    OnlineLearner first = whole;
    EXPECT_THROW((void)first.model(), std::logic_error);
    whole.partial_fit(x.as_csr(), y);
    feed(first, 0, 50, {});

    OnlineLearner second(from_bytes(to_bytes(first.model())), options);
    const std::atomic<bool> cancel = true;
    EXPECT_THROW(feed(second, 50, 40, {.cancel = &cancel}), Cancelled);
    EXPECT_THROW(second.partial_fit(random_data(90, 2, 7).view(), y), std::invalid_argument);
    feed(second, 50, 40, {});
    const ModelParts parts = second.model().parts();
    const ModelParts wanted = whole.model().parts();
    ASSERT_EQ(parts.support, wanted.support);
    for (std::size_t k = 0; k < parts.coefficients.size(); ++k) {
      EXPECT_NEAR(parts.coefficients[k], wanted.coefficients[k], 1e-12);
    }

    ModelParts damaged = parts;
    damaged.online.value().queue.back() = 12;
    EXPECT_THROW(OnlineLearner{Model(damaged)}, std::invalid_argument);
  }
  EXPECT_THROW(OnlineLearner(Method::cur, {}, {0, 1}), std::invalid_argument);
  EXPECT_THROW(OnlineLearner(Method::forgetron, {}, {1, 1}), std::invalid_argument);
  EXPECT_THROW(OnlineLearner{fit(x.view(), y, {}).model}, std::invalid_argument);
}

}  // namespace
}  // namespace mercer::testing

// The lab's C++ interface. Its numerics are tested from Python.
#include <gtest/gtest.h>
#include <mercer/errors.h>
#include <mercer/lab.h>

#include <atomic>
#include <cmath>
#include <tuple>

namespace mercer::lab {
namespace {

TEST(Lab, SubsamplingLiesBetweenTheBoundAndTheZeroModel) {
  const Setting setting = corollary3(1.0 / 64);
  const Measurement found = measure(make_learner("paper_subsample"), setting, {.count = 3});
  ASSERT_EQ(found.bounds.size(), 2);
  EXPECT_DOUBLE_EQ(found.bounds.back().value, 1.0 / 240);
  const double error = found.error.value_or(Estimate{}).mean;
  EXPECT_GT(error, 1.0 / 240);
  EXPECT_LT(error, found.zero_error);
  EXPECT_NE(to_text(to_page(found)).find("on or above"), std::string::npos);
}

TEST(Lab, AnOracleRefusesWhatIsOverTheBudgetOrAfterItsTrial) {
  std::optional<Oracle> kept;
  const auto greedy = [&](const Oracle& oracle) {
    kept = oracle;
    std::vector<double> coefficients(oracle.setting().m);
    for (Index row = 0; row < oracle.setting().m; ++row) coefficients[row] = oracle(0, row);
    return coefficients;
  };
  const Measurement found = measure({"greedy", greedy}, theorem1({.d = 10}), {.count = 2});
  EXPECT_FALSE(found.error);
  EXPECT_EQ(found.trials.back().fault, Fault::overspent);
  EXPECT_EQ(found.trials.back().evaluations, 5);
  EXPECT_THROW(std::ignore = kept.value()(0, 0), std::invalid_argument);
  EXPECT_THROW(std::ignore = measure({"idle"}, theorem1({.d = 10})), std::invalid_argument);
}

TEST(Lab, AnExperimentRunsAndCanBeCancelled) {
  const Plan plan{.experiments = {"theorem3"}, .trials = {.count = 2}};
  const Findings findings = run(plan);
  EXPECT_TRUE(findings.holds());
  EXPECT_EQ(findings.experiments.at(0).claims.size(), 3);
  EXPECT_EQ(to_page(findings).sections.at(2).charts.size(), 1);
  const std::atomic<bool> cancel = true;
  EXPECT_THROW(std::ignore = run(plan, {.cancel = &cancel}), Cancelled);
}

}  // namespace
}  // namespace mercer::lab

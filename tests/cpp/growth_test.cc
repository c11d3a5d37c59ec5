// Deadlines, on a clock that the tests set.
#include "methods/growth.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "compute/buffer.h"
#include "compute/parallel.h"
#include "fit/run.h"
#include "twins.h"

namespace mercer::testing {
namespace {

double set_time = 0;
double read_set_time() { return set_time; }

/// Grows work that takes `unit`·size^`power` seconds, and is cut short at the deadline.
struct Timed {
  Timed(const Growth::Rule& rule, double deadline, double unit, double power, Ceiling ceiling)
      : growth(rule) {
    set_time = 0;
    Meter meter({.seconds = deadline}, {}, read_set_time);
    growth.run(
        meter, [&] { return ceiling; },
        [&](Index size) {
          started.push_back(size);
          set_time = std::min(deadline, set_time + unit * std::pow(to_double(size), power));
          meter.check();
          return true;
        });
  }

  Growth growth;
  std::vector<Index> started;
};

TEST(Growth, TakesOneStageWhereThereIsNoDeadline) {
  Meter meter;
  std::vector<Index> sizes;
  Growth growth({.first = 10, .power = 2});
  growth.run(
      meter,
      [] {
        return Ceiling{5000, StopReason::memory_limit};
      },
      [&](Index size) { return sizes.push_back(size), true; });
  EXPECT_THAT(sizes, ::testing::ElementsAre(5000));
  EXPECT_EQ(growth.limit(), StopReason::memory_limit);
}

TEST(Growth, MeetsEveryDeadlineWithMostOfWhatOneStageCouldHaveDone) {
  for (const double power : {1.3, 1.7, 2.0, 2.3}) {
    const double unit = 1e-3 / std::pow(100, power);
    for (int step = 0; step < 50; ++step) {
      const double deadline = 0.01 * std::pow(1.3, step);
      const Timed run({.first = 100, .power = power}, deadline, unit, power, {Index{1} << 40});
      EXPECT_FALSE(run.growth.was_interrupted()) << power << " " << deadline;
      EXPECT_EQ(run.growth.limit(), StopReason::time_limit);
      // The earlier stages take under a quarter of the time, and the last 0.8 of the rest.
      EXPECT_GT(unit * std::pow(to_double(run.growth.size()), power), 0.6 * deadline);
    }
  }
}

TEST(Growth, LearnsThatTimeGrowsFasterThanItWasTold) {
  const Timed run({.first = 100, .power = 2}, 100, 1e-9, 3, {1'000'000});
  EXPECT_FALSE(run.growth.was_interrupted());
  EXPECT_GT(run.growth.size(), 0.8 * std::cbrt(100 / 1e-9));
}

TEST(Growth, LeapsToTheEndWhereTimeIsAmple) {
  const Timed run({.first = 100, .power = 2}, 1e6, 1e-8, 2, {100'000});
  EXPECT_THAT(run.started, ::testing::ElementsAre(100, 100'000));
  EXPECT_EQ(run.growth.limit(), StopReason::converged);
}

TEST(Growth, WorkThatIsOfUseUnfinishedRunsUntilTheDeadline) {
  const Timed run({.first = 32, .power = 2, .least_step = 1.5, .most_step = 1.5}, 10, 1e-3, 2,
                  {1000});
  EXPECT_THAT(run.started, ::testing::ElementsAre(32, 48, 72, 108));
  EXPECT_TRUE(run.growth.was_interrupted());
  EXPECT_EQ(run.growth.size(), 72);
}

TEST(Growth, KeepsTheLastModelThatFinished) {
  const auto grown = [](Index slow_from) {
    set_time = 0;
    Meter meter({.seconds = 1}, {}, read_set_time);
    return grow_model(
        meter, {.first = 10, .power = 1},
        [] {
          return Ceiling{1000, StopReason::rank};
        },
        [&](Index size) {
          set_time += size >= slow_from ? 5 : 0.1;
          Fitted model;
          model.report = {.stop_reason = meter.interruption().value_or(StopReason::rank),
                          .rows_used = size};
          return model;
        });
  };
  for (const Index slow_from : {10, 11}) {
    EXPECT_EQ(grown(slow_from).report.rows_used, 10);
    EXPECT_EQ(grown(slow_from).report.stop_reason, StopReason::time_limit);
  }
}

const Meter* timed_meter = nullptr;
constexpr double entries_per_second = 1e6;
/// Only kernel entries take time.
double read_entries() {
  return timed_meter != nullptr ? to_double(timed_meter->spent()) / entries_per_second : 0;
}

struct DeadlineCase {
  [[nodiscard]] Fitted fit_by(double deadline, const Options& options) const {
    const Rows rows(stored, y, problem);
    const Limits limits{.seconds = deadline};
    Meter meter(limits, {}, read_entries);
    timed_meter = &meter;
    std::optional<Oracle> oracle;
    Fitted fitted;
    with_threads(1, [&] { fitted = run({rows, facts_of(rows), limits, options, meter, oracle}); });
    fitted.report.seconds = meter.seconds();
    timed_meter = nullptr;
    return fitted;
  }

  [[nodiscard]] double error_of(const ModelParts& parts) const {
    const std::vector<double> labels = Model(parts).predict(stored);
    return to_double(std::inner_product(y.begin(), y.end(), labels.begin(), Index{0}, std::plus(),
                                        std::not_equal_to())) /
           to_double(x.rows);
  }

  Data x = random_data(3000, 3, 1);
  Matrix stored = x.as_float();
  std::vector<double> y = noisy_labels(x, 2, 2);
  Problem problem{.kernel = Gaussian{1}, .c = 2};
};

TEST(Deadlines, EachMethodEndsOnTimeWithAModelAndNamesTheLimit) {
  const DeadlineCase c;
  const double least = c.error_of(c.fit_by(1e6, {}));
  using enum Method;
  for (const Method method : {automatic, subsample, nystrom, features, cells, average}) {
    for (const double deadline : {0.7, 2.0}) {
      SCOPED_TRACE(std::string(name(method)) + " " + std::to_string(deadline));
      const Fitted fitted = c.fit_by(deadline, {.method = method});
      // An entry that has been charged is computed, and a block has at most a tenth of them here.
      EXPECT_LT(fitted.report.seconds, 1.1 * deadline);
      EXPECT_THAT(fitted.report.stop_reason,
                  ::testing::AnyOf(StopReason::time_limit, StopReason::converged));
      EXPECT_FALSE(fitted.outcome.is_constant);
      EXPECT_LT(c.error_of(fitted), least + 0.03);
    }
  }
}

TEST(Deadlines, AnAmpleOneGivesTheExactModelAndNoneAtAllAConstant) {
  const DeadlineCase c;
  for (const Method method : {Method::automatic, Method::subsample, Method::cells}) {
    const Report ample = c.fit_by(1e6, {.method = method}).report;
    EXPECT_EQ(ample.method, Method::exact) << name(method);
    EXPECT_EQ(ample.stop_reason, StopReason::converged);
    const Fitted none = c.fit_by(0, {.method = method});
    EXPECT_TRUE(none.outcome.is_constant);
    EXPECT_EQ(none.report.stop_reason, StopReason::time_limit);
  }
}

TEST(Deadlines, ACertificateAndProbabilitiesGetTheirTime) {
  const DeadlineCase c;
  const Fitted certified = c.fit_by(2, {.certified = true});
  EXPECT_EQ(certified.report.method, Method::subsample);
  EXPECT_TRUE(certified.report.gap);
  const Fitted calibrated = c.fit_by(2, {.probabilities = true});
  EXPECT_GT(calibrated.outcome.calibration.scored_rows, 100);
  EXPECT_LT(std::max(certified.report.seconds, calibrated.report.seconds), 2.2);
}

}  // namespace
}  // namespace mercer::testing

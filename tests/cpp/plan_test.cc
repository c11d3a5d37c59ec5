// The planner, on facts alone.
#include "fit/plan.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <mercer/errors.h>

#include <cmath>

#include "compute/buffer.h"
#include "compute/random.h"

namespace mercer::testing {
namespace {

constexpr Index mebibyte = Index{1} << 20;

/// An SVM on two classes, ten columns and two threads.
Facts table_of(Index rows) { return {.rows = rows, .classes = 2, .columns = 10, .threads = 2}; }

Facts on_ranks_of(Index rows, Index ranks) {
  Facts facts = table_of(rows);
  facts.ranks = ranks;
  facts.has_communicator = true;
  facts.shard_rows = ceil_div(rows, ranks);
  return facts;
}

MATCHER_P2(Chooses, method, why, "") {
  *result_listener << to_string(arg) << ", for reason " << static_cast<int>(arg.choice.why);
  return arg.method == method && arg.choice.why == why;
}

TEST(Planner, IsExactWithNoLimitOrWhereTheLimitsAllow) {
  const Facts facts = table_of(10'000);
  EXPECT_THAT(plan(facts, {}, {}), Chooses(Method::exact, Why::asked));
  for (const Method method : {Method::subsample, Method::nystrom, Method::cells, Method::average}) {
    EXPECT_THAT(plan(facts, {}, {.method = method}), Chooses(Method::exact, Why::no_limit));
  }
  const Index triangle = Gram::triangle_cost(10'000);
  for (const Limits& limits :
       {Limits{.evaluations = triangle}, {.rank = 10'000}, {.memory_bytes = 50 * mebibyte}}) {
    EXPECT_THAT(plan(facts, limits, {}), Chooses(Method::exact, Why::limits_allow));
    EXPECT_EQ(plan(facts, limits, {.method = Method::cells}).method, Method::exact);
    EXPECT_EQ(plan(facts, limits, {.method = Method::nystrom}).method, Method::nystrom);
  }
  EXPECT_EQ(plan(facts, {.evaluations = triangle - 1}, {}).method, Method::subsample);
}

TEST(Planner, NeverLetsAnotherMethodStandInForFeaturesOrGivenLandmarks) {
  const Plan features = plan(table_of(100), {}, {.method = Method::features});
  EXPECT_EQ(features.method, Method::features);
  EXPECT_EQ(features.way.sizes.width.size, 1024);
  const Plan given = plan(table_of(100), {}, {.landmarks = {.rows = {1, 2, 3}}});
  EXPECT_EQ(given.method, Method::nystrom);
  EXPECT_EQ(given.way.sizes.width.size, 3);
}

TEST(Planner, SolvesAClosedFormExactlyWhateverTheBudgetOrDeadline) {
  Facts facts = table_of(10'000);
  facts.problem = {.loss = LinearLoss{}, .lambda = 1, .intercept = false};
  for (const Method method : {Method::automatic, Method::nystrom, Method::early_stopping}) {
    EXPECT_EQ(plan(facts, {.evaluations = 0, .seconds = 1}, {.method = method}).method,
              Method::exact);
  }
}

TEST(Planner, AutoFollowsTheRequestWhereThatSettlesIt) {
  Facts facts = table_of(100'000);
  const Limits budget{.evaluations = 10'000'000};
  EXPECT_THAT(plan(facts, {.rank = 100}, {}), Chooses(Method::nystrom, Why::rank_binds));
  EXPECT_THAT(plan(facts, {.evaluations = 100'000, .rank = 5000}, {}),
              Chooses(Method::subsample, Why::rank_is_ample));
  EXPECT_THAT(plan(facts, budget, {.certified = true}), Chooses(Method::nystrom, Why::free_gap));
  EXPECT_THAT(plan(facts, {.seconds = 1}, {.certified = true}),
              Chooses(Method::subsample, Why::cheapest_gap));
  EXPECT_THAT(plan(facts, budget, {.landmarks = {.rule = LandmarkRule::greedy}}),
              Chooses(Method::nystrom, Why::landmarks_given));
  EXPECT_THAT(plan(facts, {.evaluations = 49'999}, {}),
              Chooses(Method::subsample, Why::small_budget));
  facts.rarest_class = 40;
  EXPECT_THAT(plan(facts, budget, {}), Chooses(Method::subsample, Why::rare_class));
  for (const Method earlier : {Method::subsample, Method::nystrom}) {
    facts.start = earlier;
    EXPECT_THAT(plan(facts, budget, {}), Chooses(earlier, Why::warm_start));
  }
  facts.start.reset();
  facts.problem.kernel = Sigmoid{};
  EXPECT_THAT(plan(facts, {.rank = 100}, {}), Chooses(Method::subsample, Why::indefinite));
  facts.problem = {.nu = 0.1};
  EXPECT_THAT(plan(facts, {.rank = 100}, {}), Chooses(Method::subsample, Why::nu_form));
}

TEST(Planner, AutoDoesWithoutAPilotWhereTheMemoryHoldsNoCells) {
  const Facts facts = table_of(100);
  const Index least = Footprint(facts, {}).least(facts.least_rows());
  EXPECT_THAT(plan(facts, {.memory_bytes = least}, {}),
              Chooses(Method::subsample, Why::small_memory));
}

TEST(Planner, AutoAsksForEvidenceAndThenFollowsIt) {
  Facts facts = table_of(100'000);
  facts.rehearsed.emplace();
  const Limits budget{.evaluations = 10'000'000};
  for (const Limits& limits : {budget, {.seconds = 1}, {.memory_bytes = 30 * mebibyte}}) {
    const Plan first = plan(facts, limits, {});
    EXPECT_EQ(first.pilot, Pilot::comparison);
    EXPECT_EQ(first.rival_rows, 100'000);
  }
  const auto after = [&](const Evidence& evidence) {
    facts.evidence = evidence;
    const Plan next = plan(facts, budget, {});
    EXPECT_EQ(next.pilot, Pilot::none);
    return next;
  };
  const auto errors = [](double cells, double sample) {
    return Evidence{.cells_forecast = cells,
                    .sample_grown = 0.99 * sample,
                    .sample_so_far = sample,
                    .doubt = 1.2,
                    .can_blend = true};
  };
  EXPECT_THAT(after(errors(0.1, 0.2)), Chooses(Method::cells, Why::held_out_errors));
  EXPECT_EQ(after(errors(0.1, 0.2)).choice.cells_share, 1);
  EXPECT_LT(after(errors(0.2, 0.1)).choice.cells_share, 0.2);
  EXPECT_EQ(after(errors(0.1, 0.1)).choice.cells_share, 0.5);
  Evidence steep = errors(0.1, 0.1);
  steep.sample_grown = 0.08;
  EXPECT_THAT(after(steep), Chooses(Method::subsample, Why::held_out_errors));
  facts.evidence = errors(0.1, 0.1);
  EXPECT_EQ(plan(facts, {.evaluations = budget.evaluations, .rank = facts.rows}, {}).method,
            Method::subsample);
  Evidence found = errors(0.1, 0.1);
  found.can_blend = false;
  EXPECT_EQ(after(found).method, Method::subsample);
  found.underfits = true;
  EXPECT_THAT(after(found), Chooses(Method::subsample, Why::underfits));
  EXPECT_THAT(plan(facts, {.seconds = 1}, {}), Chooses(Method::average, Why::underfits));
  found.is_low_rank = true;
  EXPECT_THAT(after(found), Chooses(Method::nystrom, Why::low_rank));
  EXPECT_EQ(after(found).way.sizes.rows.size, facts.rows);
  EXPECT_THAT(after({Why::few_held_out}), Chooses(Method::subsample, Why::few_held_out));
}

TEST(Planner, RehearsesWhereOnlyTheDataCanTellIfTheExactSolverWouldFinish) {
  const auto rehearses = [](Index rows, const Limits& limits, const Options& options = {}) {
    return plan(table_of(rows), limits, options).pilot == Pilot::rehearsal;
  };
  EXPECT_TRUE(rehearses(10'000, {.evaluations = 10'000'000}));
  EXPECT_TRUE(rehearses(10'000, {.evaluations = 100'000'000}));
  EXPECT_FALSE(rehearses(1000, {.evaluations = 1'000'000}));
  EXPECT_FALSE(rehearses(10'000, {.evaluations = 10'000'000, .rank = 5000}));
  EXPECT_FALSE(rehearses(10'000, {.evaluations = 10'000'000}, {.method = Method::cells}));
  EXPECT_TRUE(rehearses(10'000, {.seconds = 1}, {.method = Method::cells}));
  EXPECT_FALSE(rehearses(1'000'000, {.seconds = 1}));
}

TEST(Planner, StoresFewerCheapEntriesThanWouldTakeAsLongAsTheExactFit) {
  constexpr Index exact = 1'000'000'000;
  Facts facts = table_of(40'000);
  facts.rehearsed = Rehearsed{.entries = exact};
  Index stored = 0;
  Index blended = 0;
  for (Index budget = exact / 1024; budget < exact; budget *= 2) {
    const Plan next = plan(facts, {.evaluations = budget}, {});
    EXPECT_GE(next.for_method.evaluations, stored) << to_string(next);
    EXPECT_GE(next.blended_rows, blended);
    stored = next.for_method.evaluations.value();
    blended = next.blended_rows;
    EXPECT_EQ(stored, std::min(budget, exact / 20));
  }
  EXPECT_GT(blended, facts.rows / 2);
  facts.problem.kernel = Custom{};
  EXPECT_EQ(plan(facts, {.evaluations = exact / 2}, {}).for_method.evaluations, exact / 2);
}

TEST(Planner, SparesRowsOnlyWhereASmallPartOfTheBudgetCanScoreThem) {
  Facts facts = table_of(100'000);
  facts.rehearsed.emplace();
  for (Index budget = 1000; budget < 1'000'000'000; budget *= 2) {
    const Spared spared = plan(facts, {.evaluations = budget}, {}).spared;
    EXPECT_EQ(spared.rows, budget > 500'000 ? 1000 : 0) << budget;
    EXPECT_LE(spared.share, 0.1);
  }
  EXPECT_EQ(plan(facts, {.rank = 100}, {}).spared.rows, 0);
  EXPECT_EQ(plan(facts, {.evaluations = 10'000'000}, {.certified = true}).spared.rows, 0);
}

TEST(Planner, TimesTheCallersKernelAndMakesABudgetOfTheDeadlineIfItIsSlow) {
  Facts facts = table_of(10'000);
  facts.problem.kernel = Custom{};
  EXPECT_EQ(plan(facts, {.seconds = 10}, {}).pilot, Pilot::pace);
  facts.seconds_per_entry = 1e-7;
  EXPECT_EQ(plan(facts, {.seconds = 10}, {}).limits.seconds, 10);
  facts.seconds_per_entry = 0x1p-10;
  const Plan slow = plan(facts, {.seconds = 10}, {});
  EXPECT_EQ(slow.time_as_budget, 8192);
  EXPECT_EQ(slow.limits.evaluations, 8192);
  EXPECT_FALSE(slow.limits.seconds);
  const Plan poor = plan(facts, {.evaluations = 100, .seconds = 10}, {});
  EXPECT_EQ(poor.limits.evaluations, 100);
  EXPECT_FALSE(poor.time_as_budget);
}

TEST(Planner, DrawsASampleWhereIndexingTheRowsWouldTakeTheDeadline) {
  const Facts facts = table_of(30'000'000);
  const Options sample{.method = Method::subsample};
  EXPECT_EQ(plan(facts, {.seconds = 1}, sample).way.placement, Placement::sample);
  EXPECT_EQ(plan(facts, {.seconds = 600}, sample).way.placement, Placement::resident);
  const Options landmarks{.method = Method::nystrom};
  EXPECT_EQ(plan(facts, {.rank = 100, .seconds = 1}, landmarks).way.placement, Placement::sample);
  EXPECT_EQ(plan(facts, {.rank = 100, .seconds = 1e5}, landmarks).way.placement, Placement::spread);
}

TEST(Planner, LeavesRowsOutRatherThanMissADeadlineUnlessAGapIsOwed) {
  const Limits brief{.seconds = 0.2};
  for (const Method method : {Method::nystrom, Method::cells}) {
    const Ceiling rows = plan(table_of(500'000), brief, {.method = method}).way.sizes.rows;
    EXPECT_LT(rows.size, 500'000);
    EXPECT_EQ(rows.limit, StopReason::time_limit);
    EXPECT_EQ(plan(table_of(10'000), brief, {.method = method}).way.sizes.rows.size, 10'000);
  }
  const Options certified{.method = Method::nystrom, .certified = true};
  EXPECT_EQ(plan(table_of(500'000), brief, certified).way.sizes.rows.size, 500'000);
}

TEST(Planner, KeepsBackTheCertificateOfASampleThatOnlyMemoryKeepsFromAllTheRows) {
  const Index budget = Gram::triangle_cost(10'000);
  const Options options{.method = Method::subsample, .certified = true};
  const Plan sample =
      plan(table_of(10'000), {.evaluations = budget, .memory_bytes = 600 * mebibyte}, options);
  const Index rows = sample.way.sizes.rows.size;
  EXPECT_LE(Gram::triangle_cost(rows) + 10'000 * rows, budget) << to_string(sample);
}

TEST(Planner, LeavesRowsInTheirShardsWhereTheMemoryCannotIndexThem) {
  const Limits limits{.rank = 200, .memory_bytes = 100 * mebibyte};
  EXPECT_EQ(plan(table_of(10'000), limits, {}).way.placement, Placement::resident);
  const Way large = plan(table_of(10'000'000), limits, {}).way;
  EXPECT_EQ(large.placement, Placement::spread);
  EXPECT_EQ(large.sizes.rows.size, 10'000'000);
  EXPECT_EQ(large.sizes.width.size, 200);
  const auto placed = [](Method method) {
    return plan(table_of(10'000'000), {.memory_bytes = 100 * mebibyte}, {.method = method}).way;
  };
  EXPECT_EQ(placed(Method::subsample).placement, Placement::sample);
  EXPECT_EQ(placed(Method::cells).placement, Placement::spread);
  EXPECT_EQ(placed(Method::average).sizes.rows.size, 10'000'000);
}

TEST(Planner, CalibratesOnFoldsOnlyWhereEffortIsFree) {
  const auto calibration = [](const Facts& facts, const Limits& limits, bool certified = false) {
    return plan(facts, limits, {.certified = certified, .probabilities = true}).calibration;
  };
  const Facts facts = table_of(100'000);
  EXPECT_EQ(calibration(facts, {}), Calibrating::folds);
  EXPECT_EQ(calibration(on_ranks_of(100'000, 4), {}), Calibrating::folds);
  EXPECT_EQ(calibration(facts, {.evaluations = 1'000'000}), Calibrating::spared_rows);
  EXPECT_EQ(calibration(facts, {.evaluations = 1'000'000}, true), Calibrating::trial);
  EXPECT_EQ(calibration(facts, {.seconds = 1}), Calibrating::trial);
  EXPECT_EQ(calibration(on_ranks_of(2000, 2), {.seconds = 20}), Calibrating::trial);
  EXPECT_EQ(plan(facts, {}, {}).calibration, Calibrating::none);
}

TEST(Planner, OnSeveralRanksRefusesOnlyWhatNoShardCanDo) {
  Facts facts = on_ranks_of(100'000, 4);
  EXPECT_EQ(plan(facts, {}, {}).way.placement, Placement::spread);
  EXPECT_EQ(plan(facts, {.rank = 100}, {}).way.placement, Placement::spread);
  EXPECT_EQ(plan(on_ranks_of(1000, 1), {.rank = 100}, {}).way.placement, Placement::spread);
  EXPECT_EQ(plan(facts, {.evaluations = 10'000'000}, {}).pilot, Pilot::comparison);
  EXPECT_THROW(std::ignore = plan(facts, {}, {.method = Method::cur}), std::invalid_argument);
  facts.problem.kernel = Custom{};
  EXPECT_THROW(std::ignore = plan(facts, {}, {}), std::invalid_argument);
}

TEST(Planner, CertifiesInPassesOnlyWhereNoSolverIsNeededOrFits) {
  const Limits small{.memory_bytes = 16 * mebibyte};
  EXPECT_EQ(plan_certificate(table_of(1000), small, true), Certifying::resident);
  EXPECT_EQ(plan_certificate(table_of(1'000'000), small, true), Certifying::in_passes);
  Facts facts = on_ranks_of(1'000'000, 4);
  EXPECT_EQ(plan_certificate(facts, {}, false), Certifying::in_passes);
  EXPECT_EQ(plan_certificate(facts, {}, true), Certifying::on_leader);
  facts.problem.nu = 0.1;
  EXPECT_EQ(plan_certificate(facts, {}, false), Certifying::on_leader);
  EXPECT_THROW(std::ignore = plan_certificate(facts, small, false), MemoryLimitError);
}

/// A problem, a method and limits, each of which is likely to bind.
struct Request {
  explicit Request(Random& random) {
    const auto between = [&](double low, double high) {
      return static_cast<Index>(low * std::pow(high / low, random.uniform()));
    };
    const auto one_in = [&](int count) { return random.uniform() * count < 1; };
    facts = {.rows = between(2000, 3e7),
             .classes = one_in(2) ? 1 : between(2, 12),
             .columns = between(2, 1000),
             .threads = between(1, 17)};
    if (!facts.classifies()) facts.problem.loss = Squared{};
    facts.cycles_per_entry = 1 + to_double(facts.columns) / 16;
    const double rows = to_double(facts.rows);
    if (one_in(2)) limits.evaluations = between(1e5, rows * rows);
    if (one_in(2)) limits.memory_bytes = between(4e6, 4e9);
    if (one_in(5)) limits.rank = between(50, 20'000);
    if (one_in(5)) limits.seconds = to_double(between(1, 1000));
    constexpr std::array methods{Method::automatic, Method::automatic, Method::subsample,
                                 Method::nystrom,   Method::features,  Method::cells,
                                 Method::average};
    options.method = methods.at(static_cast<std::size_t>(random.uniform() * methods.size()));
    options.certified = one_in(6) && spec_of(options.method).is_in_kernel_space;
  }

  /// Empty if it is refused.
  [[nodiscard]] std::optional<Plan> planned() const {
    try {
      return plan(facts, limits, options);
    } catch (const MemoryLimitError&) {
      return std::nullopt;
    }
  }

  Facts facts;
  Limits limits;
  Options options;
};

TEST(Planner, KeepsWithinTheLimitsByItsOwnCostModel) {
  Random random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    const Request request(random);
    const std::optional<Plan> planned = request.planned();
    if (!planned || planned->way.worth == 0) continue;
    SCOPED_TRACE(to_string(*planned));
    const auto& [evaluations, rank, seconds, memory_bytes] = request.limits;
    const Way& way = planned->way;
    EXPECT_LE(way.sizes.rows.size, request.facts.rows);
    EXPECT_LE(way.sizes.width.size, rank.value_or(way.sizes.width.size));
    EXPECT_TRUE(!evaluations || way.cost.entries <= to_double(*evaluations));
    EXPECT_TRUE(!seconds || way.cost.seconds <= *seconds);
    EXPECT_TRUE(!memory_bytes || way.cost.bytes <= to_double(*memory_bytes));
  }
}

TEST(Planner, NamesTheLeastMemoryThatItWouldAccept) {
  Random random(2);
  int refused = 0;
  for (int trial = 0; trial < 60; ++trial) {
    Request request(random);
    request.limits.memory_bytes = 1000;
    try {
      std::ignore = plan(request.facts, request.limits, request.options);
    } catch (const MemoryLimitError& error) {
      const std::string message = error.what();
      request.limits.memory_bytes = std::stoll(message.substr(message.find("at least ") + 9));
      EXPECT_TRUE(request.planned()) << message;
      --*request.limits.memory_bytes;
      EXPECT_FALSE(request.planned()) << message;
      ++refused;
    }
  }
  EXPECT_EQ(refused, 60);
}

/// How far apart two plans are: in their sizes if they go the same way, and otherwise in their
/// worth. Sizes are whole numbers, so a few units count for nothing.
double distance(const Plan& first, const Plan& second) {
  const auto apart = [](double a, double b) { return std::abs(std::log((a + 40) / (b + 40))); };
  const Way& one = first.way;
  const Way& other = second.way;
  if (first.method != second.method || one.placement != other.placement) {
    return apart(one.worth, other.worth);
  }
  return std::max(apart(to_double(one.sizes.rows.size), to_double(other.sizes.rows.size)),
                  apart(to_double(one.sizes.width.size), to_double(other.sizes.width.size)));
}

/// A step is rare, so no random pair of neighbours would find one. This halves a wide range,
/// keeping a half whose ends go different ways or else are further apart, until they differ by one.
void expect_no_step(Request request, const std::function<void(Request&, Index)>& set, Index low,
                    Index high, int& crossings) {
  const auto at = [&](Index value) {
    set(request, value);
    return request.planned();
  };
  const auto goes_alike = [](const Plan& a, const Plan& b) {
    return a.method == b.method && a.way.placement == b.way.placement;
  };
  std::optional<Plan> below = at(low);
  std::optional<Plan> above = at(high);
  if (!below || !above) return;
  while (high - low > 1) {
    const Index middle = std::clamp(static_cast<Index>(std::sqrt(to_double(low) * to_double(high))),
                                    low + 1, high - 1);
    const std::optional<Plan> between = at(middle);
    ASSERT_TRUE(between) << "refused at " << middle << ", between " << low << " and " << high;
    const bool is_lower = goes_alike(*below, *above)
                              ? distance(*below, *between) > distance(*between, *above)
                              : !goes_alike(*below, *between);
    (is_lower ? high : low) = middle;
    (is_lower ? above : below) = between;
  }
  // The exact fit alone has its gap for nothing, so short of it a certified fit does step down.
  const bool is_exact = below->method == Method::exact || above->method == Method::exact;
  if (request.options.certified && is_exact) return;
  crossings += goes_alike(*below, *above) ? 0 : 1;
  EXPECT_LT(distance(*below, *above), 0.1)
      << low << ": " << to_string(*below) << "\n"
      << high << ": " << to_string(*above) << "\n"
      << name(request.options.method) << " on " << request.facts.rows << " × "
      << request.facts.columns << ", " << request.facts.classes << " classes, "
      << request.facts.threads << " threads; budget " << request.limits.evaluations.value_or(-1)
      << ", rank " << request.limits.rank.value_or(-1) << ", seconds "
      << request.limits.seconds.value_or(-1) << ", memory "
      << request.limits.memory_bytes.value_or(-1);
}

TEST(Planner, OneMoreRowByteOrEvaluationChangesAPlanOnlyALittle) {
  Random random(3);
  int crossings = 0;
  for (int trial = 0; trial < 300; ++trial) {
    const Request request(random);
    const auto around = [&](Index value, const std::function<void(Request&, Index)>& set) {
      expect_no_step(request, set, value, 30 * value, crossings);
    };
    around(request.facts.rows, [](Request& one, Index rows) {
      one.facts.rows = one.facts.whole_rows = one.facts.shard_rows = rows;
    });
    if (const auto bytes = request.limits.memory_bytes) {
      around(*bytes, [](Request& one, Index more) { one.limits.memory_bytes = more; });
    }
    if (const auto budget = request.limits.evaluations) {
      around(*budget, [](Request& one, Index more) { one.limits.evaluations = more; });
    }
  }
  EXPECT_GT(crossings, 100);
}

}  // namespace
}  // namespace mercer::testing

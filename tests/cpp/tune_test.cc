#include <gtest/gtest.h>
#include <mercer/mercer.h>

#include <algorithm>

#include "data/matrix_rows.h"
#include "twins.h"

namespace mercer::testing {
namespace {

TEST(Tune, EachFoldPredictsAsAFitWithoutItsRowsDoes) {
  const Data x = random_data(90, 4, 1);
  const std::vector<double> y = noisy_labels(x, 3, 2);
  std::vector<Index> rows = all_indices(90);
  const Fold fold{{rows.begin() + 30, rows.end()}, {rows.begin(), rows.begin() + 30}};
  std::vector<double> weights(90, 1);
  std::fill_n(weights.begin(), 30, 0);
  const Options options{.tolerance = 1e-9};
  for (const Limits& limits : {Limits{}, Limits{.rank = 70}}) {
    std::vector<std::vector<double>> seen;
    const auto keep = [&](const HeldOutPredictions& held_out) {
      seen.emplace_back(held_out.outputs.begin(), held_out.outputs.end());
      return 0.0;
    };
    const Search search{.gammas = {0.5}, .cs = {1, 7}, .folds = {fold}, .scorer = keep};
    const Tuning tuning = tune(x.view(), y, {}, search, limits, options);
    EXPECT_EQ(tuning.model.problem().c, 1);  // Of equals, the least.
    ASSERT_EQ(seen.size(), 2);
    const Model model =
        fit(x.view(), {y, weights}, {.kernel = Gaussian{0.5}, .c = 7}, {}, options).model;
    const std::vector<double> expected = plain_outputs(model.parts(), x, x);
    for (std::size_t k = 0; k < seen[1].size(); ++k) EXPECT_NEAR(seen[1][k], expected[k], 1e-6);
  }
}

TEST(Tune, TheBudgetCoversTheSearchAndTheFit) {
  const Data x = random_data(400, 3, 3);
  const std::vector<double> y = noisy_targets(x, 4);
  const Tuning tuning = tune(x.view(), y, {.loss = Squared{}}, {}, {.evaluations = 100'000});
  EXPECT_TRUE(tuning.leaves_one_out);
  EXPECT_EQ(tuning.stop_reason, StopReason::budget);
  EXPECT_GT(tuning.model.parts().report.kernel_evaluations, tuning.kernel_evaluations);
  EXPECT_LE(tuning.model.parts().report.kernel_evaluations, 100'000);
  EXPECT_EQ(to_page(tuning).sections.at(1).charts.size(), 3);
}

TEST(Tune, ACancelledSearchThrows) {
  const Data x = random_data(60, 3, 5);
  std::atomic<bool> cancel = false;
  const auto stop = [&](const HeldOutPredictions& /*held_out*/) {
    cancel = true;
    return 0.0;
  };
  EXPECT_THROW(std::ignore = tune(x.view(), noisy_labels(x, 2, 6), {}, {.scorer = stop}, {},
                                  {.cancel = &cancel}),
               Cancelled);
}

}  // namespace
}  // namespace mercer::testing

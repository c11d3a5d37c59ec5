// A search whose last fit keeps a checkpoint.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <mercer/mercer.h>
#include <unistd.h>

#include <filesystem>

#include "twins.h"

namespace mercer::testing {
namespace {

TEST(Tune, ACheckpointIsThatOfTheLastFitAlone) {
  const Data x = random_data(120, 3, 1);
  const std::vector<double> y = noisy_labels(x, 2, 2);
  const Search search{.gammas = {1e-9, 0.7, 1e9}, .cs = {1e-9, 3}};
  const Options options{
      .checkpoint = {::testing::TempDir() + "mercer-tuning-" + std::to_string(::getpid()), 0}};
  // Under a rank, each fold is a call of `fit` too.
  for (const Limits& limits : {Limits{}, Limits{.rank = 20}}) {
    const Model plain = tune(x.view(), y, {}, search, limits).model;
    const Model first = tune(x.view(), y, {}, search, limits, options).model;
    EXPECT_EQ(first.problem(), plain.problem());
    EXPECT_EQ(first.parts().coefficients, plain.parts().coefficients);
    const Model again = tune(x.view(), y, {}, search, limits, options).model;
    if (!limits.rank) {
      EXPECT_THAT(again.parts().report.notes,
                  ::testing::Contains(::testing::HasSubstr("of the checkpoint")));
    }
    EXPECT_TRUE(std::filesystem::remove(options.checkpoint.path));
  }
}

TEST(Tune, ACheckpointThatCannotBeMadeIsRefusedBeforeTheSearch) {
  const Data x = random_data(40, 3, 1);
  const Search search{.scorer = [](const HeldOutPredictions&) {
    ADD_FAILURE() << "the search began";
    return 0.0;
  }};
  const Options options{.checkpoint = {::testing::TempDir() + "mercer-no-folder/progress", 0}};
  EXPECT_THROW(std::ignore = tune(x.view(), noisy_labels(x, 2, 2), {}, search, {}, options),
               FileError);
}

}  // namespace
}  // namespace mercer::testing

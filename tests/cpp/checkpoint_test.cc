// The checkpoint's file, and fits that resume from one.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "io/journal.h"
#include "twins.h"

namespace mercer::testing {
namespace {

class Checkpoints : public ::testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove(file.path); }
  [[nodiscard]] std::uintmax_t size() const { return std::filesystem::file_size(file.path); }

  Checkpoint file{::testing::TempDir() + "mercer-checkpoint-" + std::to_string(::getpid()), 0};
};

TEST_F(Checkpoints, KeepTheLastWholeRecordWhereverTheFileIsCut) {
  const std::vector<double> first{1, 2};
  const std::vector<double> second{3, 4};
  for (std::uintmax_t cut = 0; cut <= 40; ++cut) {
    std::filesystem::remove(file.path);
    for (const auto& values : {first, second}) Journal(file, 7).put(5, values);
    std::filesystem::resize_file(file.path, size() - cut);
    std::vector<double> found(2);
    ASSERT_TRUE(Journal(file, 7).read(5, found));
    EXPECT_EQ(found, cut == 0 ? second : first);
  }
}

TEST_F(Checkpoints, DoNotGrowWithRecordsThatAreReplaced) {
  std::vector<double> values(20'000);
  {
    const Journal journal(file, 7);
    journal.within(std::array{1}).put(0, std::vector{9.0});
    for (values[0] = 0; values[0] < 30; ++values[0]) journal.put(0, values);
  }
  EXPECT_LT(size(), 2'000'000);
  const Journal journal(file, 7);
  EXPECT_TRUE(journal.read(0, values));
  EXPECT_EQ(values[0], 29);
  EXPECT_TRUE(journal.within(std::array{1}).read(0, std::span(values).first(1)));
  EXPECT_EQ(values[0], 9);
}

TEST_F(Checkpoints, LeaveAloneAFileThatIsNotTheirs) {
  const auto refusal = [&](const char* words) {
    const auto before = size();
    EXPECT_THAT([&] { (void)Journal(file, 8); },
                ::testing::ThrowsMessage<FileError>(::testing::HasSubstr(words)));
    EXPECT_EQ(size(), before);
  };
  {
    const Journal open(file, 7);
    refusal("another fit is using");
  }
  refusal("other data");
  std::ofstream(file.path) << "a,b,c\n1,2,3\n4,5,6\n7,8,9\n10,11,12\n";
  refusal("not a checkpoint");
}

/// The first run is cut short by cutting its file, at a record or inside one.
TEST_F(Checkpoints, EveryMethodEndsWithTheSameModelFromHalfItsRecords) {
  const Data x = random_data(300, 3, 1);
  using enum Method;
  for (const Loss& loss : {Loss(Hinge{}), Loss(Squared{})}) {
    const std::vector<double> y =
        is_classification(loss) ? noisy_labels(x, 3, 2) : noisy_targets(x, 2);
    const Problem problem{.kernel = Gaussian{2}, .loss = loss, .c = 2};
    for (const Method method : {exact, nystrom, features, cells, average}) {
      SCOPED_TRACE(name(method));
      const Limits limits = method == exact ? Limits{} : Limits{.evaluations = 6000};
      const Options options{.method = method, .tolerance = 1e-6, .checkpoint = file};
      std::filesystem::remove(file.path);
      const auto [model, report] = fit(x.view(), y, problem, limits, options);
      std::filesystem::resize_file(file.path, size() * 3 / 5);
      const auto [resumed, again] = fit(x.view(), y, problem, limits, options);
      EXPECT_THAT(again.notes, ::testing::Contains(::testing::HasSubstr("of the checkpoint")));
      EXPECT_THAT(
          resumed.decision_function(x.view()),
          ::testing::Pointwise(::testing::DoubleNear(1e-4), model.decision_function(x.view())));
      EXPECT_LE(again.kernel_evaluations, limits.evaluations.value_or(again.kernel_evaluations));
    }
  }
}

}  // namespace
}  // namespace mercer::testing

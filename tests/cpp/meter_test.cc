// The meter, and the parallel loop that it interrupts.
#include "compute/meter.h"

#include <gtest/gtest.h>

#include <atomic>

#include "compute/parallel.h"
#include "operators.h"

namespace mercer::testing {
namespace {

TEST(Meter, RefusesBeforeItOverspends) {
  const Data x = random_data(10, 2, 8);
  const auto source = std::make_shared<CountingSource>(x.view());
  Meter meter({.evaluations = 149});
  Gram gram(source, meter);
  const std::vector<Index> all = all_indices(10);
  EXPECT_EQ(block_of<double>(gram, all, all).size(), 100);
  EXPECT_THROW(block_of<double>(gram, all, every(2, 10)), Interrupted);
  EXPECT_EQ(block_of<double>(gram, all, every(3, 10)).size(), 40);
  EXPECT_EQ(meter.spent(), 140);
  EXPECT_EQ(source->entries, 140);
}

TEST(Meter, KeepsTheBudgetAcrossThreadsAndShares) {
  Meter meter({.evaluations = 1000});
  std::atomic<Index> granted = 0;
  parallel_for(8, 1, [&](Index, Index) {
    Meter share(meter, 0.5);
    try {
      for (;; granted += 7) share.charge(7);
    } catch (const Interrupted& interruption) {
      EXPECT_EQ(interruption.reason, StopReason::budget);
    }
  });
  EXPECT_EQ(meter.spent(), granted);
  EXPECT_LE(granted, 1000);
  EXPECT_GT(granted, 900);
}

TEST(ParallelFor, AnExceptionInOneOuterItemCutsNoInnerLoopShort) {
  std::atomic<bool> was_cut_short = false;
  const auto item = [&](Index begin, Index) {
    if (begin == 5) throw std::runtime_error("five");
    std::atomic<Index> done = 0;
    parallel_for(2000, 1, [&](Index, Index) { ++done; });
    if (done != 2000) was_cut_short = true;
  };
  EXPECT_THROW(parallel_for(40, 1, item), std::runtime_error);
  EXPECT_FALSE(was_cut_short);
}

}  // namespace
}  // namespace mercer::testing

// Entries that are kept: the whole matrix, columns, kernel rows that pairs share, and a working
// block.
#include <gtest/gtest.h>

#include <array>

#include "compute/random.h"
#include "operators.h"
#include "solvers/working_block.h"

namespace mercer::testing {
namespace {

TEST(Gram, ARetainedMatrixCostsOneTriangleAndThenNothing) {
  for (const Index n : {5, 32, 33, 100, 257}) {
    const Data x = random_data(n, 3, 6);
    const auto source = std::make_shared<CountingSource>(x.view());
    Meter meter({.evaluations = Gram::triangle_cost(n)});
    Gram gram(source, meter);
    gram.retain();
    Gram view = gram.view(all_indices(n), meter);
    expect_products_match(view, plain_gram(Gaussian{1}, x), Precision::float64, 2);
    EXPECT_EQ(source->entries, Gram::triangle_cost(n));
    EXPECT_EQ(meter.spent(), source->entries);
    EXPECT_LE(meter.spent(), n * (n + Gram::triangle_step) / 2);
  }
}

TEST(Gram, TheCacheChangesTheCountAndNotTheAnswer) {
  constexpr Index n = 100;
  const Data x = random_data(n, 3, 7);
  const std::vector<double> plain = plain_gram(Gaussian{1}, x);
  for (const Index kept : {0, 40, 97}) {
    const auto source = std::make_shared<CountingSource>(x.view());
    Meter meter;
    Gram gram(source, meter);
    gram.cache_columns(kept * gram.row_stride() * bytes_of<float>, Precision::float32);
    expect_products_match(gram, plain, Precision::float32, 1);
    const Index before = meter.spent();
    expect_products_match(gram, plain, Precision::float32, 2);
    EXPECT_EQ(meter.spent() - before, (97 - kept) * (n / 2));
    const std::vector<float> block = block_of<float>(gram, every(1, n), all_indices(n));
    for (Index e = 0; e < n * n; ++e)
      ASSERT_NEAR(block[e], plain[(n - 1 - e / n) * n + e % n], 1e-5);
    EXPECT_EQ(meter.spent(), source->entries);
  }
}

TEST(ColumnCache, KeepsColumnsThatAreInUseAndReplacesThoseThatAreNot) {
  const auto pool = std::make_shared<BufferPool>();
  ColumnCache<float> cache(10, bytes_of<float> * ColumnCache<float>::stride(10) * 2,
                           [&](Index bytes) { return pool->lend(bytes); });
  for (const Index column : {0, 1}) *cache.admit(column) = static_cast<float>(column);
  EXPECT_EQ(cache.room(2), 0);
  for (int use = 0; use < 100; ++use) ASSERT_EQ(*cache.use(1), 1);
  ASSERT_EQ(cache.room(2), 1);
  *cache.admit(5) = 5;
  EXPECT_FALSE(cache.contains(0));
  EXPECT_EQ(*cache.use(1), 1);
  EXPECT_EQ(*cache.use(5), 5);
}

TEST(BufferPool, LendsEachBufferToOneUserAtATimeAndOutlivesItsOwner) {
  auto pool = std::make_shared<BufferPool>();
  std::shared_ptr<void> first = pool->lend(1000);
  const std::shared_ptr<void> second = pool->lend(4000);
  const void* address = first.get();
  EXPECT_NE(address, second.get());
  first.reset();
  EXPECT_EQ(pool->lend(1000).get(), address);
  pool.reset();
  std::fill_n(static_cast<char*>(second.get()), 4000, 1);
}

/// Asks for every kernel row of two groups of the rows, a few at a time. Returns what that cost.
Index expect_lines_match(const Gram& whole, std::array<Index, 4> ends,
                         const std::vector<double>& plain) {
  std::vector<Index> rows;
  for (const Index i : all_indices(whole.size())) {
    if ((i >= ends[0] && i < ends[1]) || (i >= ends[2] && i < ends[3])) rows.push_back(i);
  }
  Meter meter;
  Gram gram = whole.view(rows, meter);
  EXPECT_EQ(gram.speed_up(0, true), 0);
  gram.cache_columns(1 << 20, Precision::float32);
  EXPECT_TRUE(gram.rows_at_once());
  for (const Index step : {31, 2, 1}) {
    const std::vector<Index> wanted = every(step, gram.size());
    std::vector<const float*> kernel_rows(wanted.size());
    gram.kernel_rows(wanted, kernel_rows);
    double worst = 0;
    for (std::size_t k = 0; k < wanted.size(); ++k) {
      for (Index j = 0; j < gram.row_stride(); ++j) {
        const double entry = j < gram.size() ? plain[rows[wanted[k]] * whole.size() + rows[j]] : 0;
        worst = std::max(worst, std::abs(kernel_rows[k][j] - entry));
      }
    }
    EXPECT_LT(worst, 1e-5);
  }
  return meter.spent();
}

TEST(Gram, PairsOfGroupsShareTheirOwnSquaresWhereEntriesAreSlow) {
  constexpr std::array<Index, 5> starts{0, 70, 70, 71, 160};
  for (const bool is_slow : {false, true}) {
    const Data x = is_slow ? random_data(160, 400, 3, 0.03) : random_data(160, 5, 3);
    const std::vector<double> plain = plain_gram(Gaussian{0.2}, x);
    Meter meter;
    Index bytes = 1 << 22;
    const Gram gram = gram_of(x.view(), Gaussian{0.2}, meter).in_groups(starts, bytes);
    EXPECT_LT(bytes, 1 << 22);
    EXPECT_EQ(expect_lines_match(gram, {0, 70, 70, 71}, plain), 71 * 71);
    EXPECT_EQ(expect_lines_match(gram, {0, 70, 71, 160}, plain),
              159 * 159 - (is_slow ? 70 * 70 : 0));
  }
}

TEST(Gram, ACompactViewHasTheSameEntries) {
  for (const Data& x : {random_data(90, 7, 4), random_data(90, 40, 5, 0.1)}) {
    for (const Kernel& kernel : {Kernel(Gaussian{0.3}), Kernel(Cosine{})}) {
      Meter meter;
      const Gram whole = gram_of(x.view(), kernel, meter);
      Gram plain = whole.view(every(1, 80), meter);
      Gram compact = whole.view(every(1, 80), meter);
      EXPECT_EQ(plain.speed_up(100, false), 0);
      EXPECT_GT(compact.speed_up(1 << 20, false), 0);
      for (const std::vector<Index>& rows : {all_indices(80), every(3, 80)}) {
        const std::vector<Index> columns = every(1, 70);
        EXPECT_EQ(block_of<float>(compact, rows, columns), block_of<float>(plain, rows, columns));
        EXPECT_EQ(block_of<double>(compact, rows, columns), block_of<double>(plain, rows, columns));
      }
    }
  }
}

TEST(WorkingBlock, FollowsAnySequenceOfSetsAndComputesOnlyNewMembers) {
  constexpr Index n = 90;
  const Data x = random_data(n, 3, 6);
  const std::vector<double> plain = plain_gram(Gaussian{1}, x);
  Meter meter;
  Gram gram = gram_of(x.view(), Gaussian{1}, meter);
  WorkingBlock<double> block(gram, n, true);
  Random random(0);
  for (int round = 0; round < 40; ++round) {
    std::vector<Index> members = all_indices(n);
    random.shuffle(members);
    members.resize(1 + random.below(n));
    const Index added = std::ranges::count_if(
        members, [&](Index i) { return std::ranges::count(block.members(), i) == 0; });
    const Index before = meter.spent();
    block.assign(members);
    ASSERT_TRUE(std::ranges::is_permutation(members, block.members()));
    const Index size = std::ssize(members);
    EXPECT_EQ(meter.spent() - before, added * size);
    for (Index i = 0; i <= size; ++i) {
      for (Index j = 0; j < block.block().stride; ++j) {
        const bool is_padding = i == size || j >= size;
        ASSERT_NEAR(block.block().kernel_rows[i][j],
                    is_padding ? 0 : plain[block.members()[i] * n + block.members()[j]], 1e-14);
      }
    }
  }
}

}  // namespace
}  // namespace mercer::testing

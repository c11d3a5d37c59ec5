#include <fmt/core.h>
#include <gtest/gtest.h>
#include <mercer/large_data.h>
#include <unistd.h>

#include <cmath>
#include <fstream>

#include "compute/scratch_folder.h"
#include "data/matrix_rows.h"
#include "data/moments.h"
#include "io/decimal_cells.h"
#include "tables/level_counts.h"

namespace mercer {
namespace {

class LargeData : public ::testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove(path); }

  Dataset open(const std::string& text) {
    std::ofstream(path) << text;
    return open_dataset(path, {}, limited);
  }

  /// The shares, end to end, must be the rows that one process holds in memory. The columns'
  /// moments are merged from three batches, which costs a few ε.
  void expect_shares_match(const std::string& text, const TrainingOptions& options) {
    const EncodedDataset one = encode_for_training(parse_dataset(text), options);
    const Dataset data = open(text);
    std::optional<Schema> schema;
    Index first = 0;
    for (Index rank = 0; rank < 3; ++rank) {
      const EncodedDataset own = encode_for_training(data, options, {rank, 3}, limited);
      const EncodedData& rows = own.data;
      ASSERT_TRUE(rows.whole && rows.mapped);
      EXPECT_EQ(own.schema, schema.value_or(own.schema));
      schema = own.schema;
      EXPECT_EQ(own.classes, one.classes);
      EXPECT_EQ(rows.whole->first_row, first);
      EXPECT_EQ(rows.total_rows(), one.data.x.rows());
      EXPECT_NEAR(rows.x.rows(), one.data.x.rows() / 3.0, 1);
      ASSERT_EQ(rows.x.columns(), one.data.x.columns());
      EXPECT_EQ(rows.gaps, one.data.gaps);
      if (rank == 1) {
        EXPECT_EQ(balanced_class_weights(rows), balanced_class_weights(one.data.y));
        EXPECT_NEAR(scale_gamma(rows, Gaussian{}) / scale_gamma(one.data.x.view()), 1, 1e-12);
      }
      if (rank == 2) expect_certify_has_the_same_share(data, own, {rank, 3});
      double worst = 0;
      for (Index i = 0; i < rows.x.rows(); ++i, ++first) {
        for (Index j = 0; j < rows.x.columns(); ++j)
          worst +=
              std::abs(value_at(rows.x, i, j) - value_at(one.data.x, first, j)) > 1e-12 ? 1 : 0;
        worst += std::abs(rows.targets().values[i] - one.data.y[first]);
        if (!options.weight.empty())
          worst += std::abs(rows.targets().weights[i] - one.data.weights[first]);
      }
      EXPECT_EQ(worst, 0);
    }
    EXPECT_EQ(first, one.data.x.rows());
  }

  void expect_certify_has_the_same_share(const Dataset& data, const EncodedDataset& training,
                                         Share share) const {
    ModelParts parts;
    parts.support_vectors = Matrix(std::vector<double>{}, 0, training.data.x.columns());
    parts.intercepts.resize(3);
    parts.classes = training.classes;
    parts.schema = training.schema;
    const EncodedData again =
        encode(data, Model(parts), {.purpose = EncodeOptions::Purpose::certify}, share, limited);
    const Targets expected = training.data.targets();
    const std::vector<Index> rows = all_indices(training.data.x.rows());
    ASSERT_EQ(again.x.rows(), training.data.x.rows());
    EXPECT_EQ(again.total_rows(), training.data.total_rows());
    EXPECT_EQ(hash_rows(again.x, rows), hash_rows(training.data.x, rows));
    EXPECT_TRUE(std::ranges::equal(again.targets().values, expected.values));
    EXPECT_TRUE(std::ranges::equal(again.targets().weights, expected.weights));
  }

  static constexpr int size = 20'000;
  const Execution limited{.memory_bytes = 0};
  const std::filesystem::path path =
      fmt::format("{}mercer-large-{}", ::testing::TempDir(), getpid());
};

std::string sorted_table(int rows) {
  std::string text = "rising,flag,gappy,soil,w,class\n";
  for (int i = 0; i < rows; ++i) {
    text += fmt::format("{}.5,{},{},{},{},{}\n", i, i > 19'000 ? 1 : 0,
                        i % 3 == 0 ? "" : std::to_string(i % 17), i < 18'000 ? "clay" : "sand",
                        1 + i % 4,
                        i % 1000 == 7 ? ""
                        : i < 9'000   ? "a"
                        : i < 19'990  ? "b"
                                      : "c");
  }
  return text;
}

TEST_F(LargeData, SharesOfASortedTableAreItsRows) {
  expect_shares_match(sorted_table(size), {.weight = "w"});
}

TEST_F(LargeData, GammaFollowsFromTheColumnsMoments) {
  expect_shares_match(sorted_table(size), {.ignore = {"soil"}});
}

TEST_F(LargeData, SharesOfASortedLibsvmFileAreItsRows) {
  std::string text;
  for (int i = 0; i < size; ++i)
    text += fmt::format("{} {}:0.5 2:1 3:{} 4:2{}\n", i / 9'000, i == 15'000 ? 0 : 1, i % 9,
                        i == size - 1 ? " 6:1" : "");
  expect_shares_match(text, {});
}

TEST_F(LargeData, ARankMayHaveNoRowsButMustExist) {
  const Dataset data = open("1 1:1\n2 2:1\n");
  const EncodedDataset training = encode_for_training(data, {}, {0, 3}, {});
  EXPECT_EQ(training.data.x.rows(), 0);
  EXPECT_EQ(training.data.x.columns(), 2);
  EXPECT_EQ(training.classes, (std::vector<double>{1, 2}));
  EXPECT_THROW(std::ignore = encode_for_training(data, {}, {3, 3}, {}), std::invalid_argument);
}

TEST_F(LargeData, ALargeModelIsMappedButNotFromItsFile) {
  constexpr Index rows = 2048, columns = 1025;
  std::vector<double> values(rows * columns);
  values.back() = 7;
  ModelParts parts{{Matrix(std::move(values), rows, columns),
                    std::vector<Index>(rows, -1),
                    {},
                    std::vector<double>(rows, 1),
                    {0}}};
  parts.problem.loss = Squared{};
  save(Model(parts), path);
  const Model model = load(path);
#ifdef __linux__
  std::string maps;
  std::getline(std::ifstream("/proc/self/maps"), maps, '\0');
  EXPECT_NE(maps.find(scratch_folder() + "/mercer-"), maps.npos);
#endif
  std::ofstream(path) << "another";
  EXPECT_EQ(value_at(model.parts().support_vectors, rows - 1, columns - 1), 7);
}

TEST_F(LargeData, ACacheIsNoMoreOpenThanItsText) {
  using std::filesystem::perms;
  std::ofstream(path) << "1 1:1\n";
  permissions(path, perms::owner_read | perms::owner_write);
  const std::filesystem::path cache = path.native() + ".cache";
  write_cache(path, cache);
  EXPECT_EQ(status(cache).permissions(), status(path).permissions());
  remove(cache);
}

TEST(LevelCounts, TheCommonestAreFoundAmongTooManyToHold) {
  const io::LevelCounts counts = io::count_levels(10, [](Index b) {
    std::vector<io::Level> levels;
    levels.reserve(1001);
    for (Index k = 0; k < 1000; ++k)
      levels.push_back({fmt::format("{}-{}", b, k), 1, 2000 * b + k});
    if (b >= 8) levels.push_back({"late", 1, 2000 * b + 1000});
    return levels;
  });
  EXPECT_EQ(counts.kinds, 10'001);
  EXPECT_EQ(counts.filled, 10'002);
  ASSERT_EQ(std::ssize(counts.levels), max_categories);
  EXPECT_EQ(counts.levels[254].text, "0-254");
  EXPECT_EQ(counts.levels.back().text, "late");
  EXPECT_EQ(counts.levels.back().count, 2);
  EXPECT_EQ(counts.levels.back().first_row, 17'000);
}

TEST(DecimalCells, ASpellingComesBackOrIsKeptAsText) {
  const auto parse = [](std::string_view cell) {
    io::TextCells cells;
    cells.push_back("0.5");
    cells.push_back(cell);
    return io::to_decimal_cells(cells);
  };
  for (const char* cell : {"250.00", "-0.0", "7", "0", "0.001", "1e-05", "", "999999999999.99"}) {
    const io::DecimalCells parsed = parse(cell).value();
    std::string last;
    io::spell_decimals(parsed.values, parsed.places).for_each([&](Index, std::string_view text) {
      last = text;
    });
    EXPECT_EQ(last, cell);
  }
  for (const char* cell :
       {"038.9", "007", "+1.5", ".5", "5.", "1E5", "1e+5", "None", "inf", "1234567890123456"})
    EXPECT_FALSE(parse(cell)) << cell;
}

TEST(RunningMoments, NeitherOverflowNorLoseAConstant) {
  io::RunningMoments wide, constant;
  for (const double mean : {-1e308, 1e308}) wide.add({mean, 0}, 5);
  EXPECT_EQ(wide.value().mean, 0);
  EXPECT_DOUBLE_EQ(wide.value().deviation, 1e308);
  for (const double weight : {3, 7, 11}) constant.add({0.1, 0}, weight);
  EXPECT_EQ(constant.value().mean, 0.1);
  EXPECT_EQ(constant.value().deviation, 0);
}

}  // namespace
}  // namespace mercer

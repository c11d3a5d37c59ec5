#include <gmock/gmock.h>
#include <mercer/options.h>

#include <cmath>
#include <map>
#include <stdexcept>

namespace mercer {
namespace {
namespace option_tests {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

std::map<std::string_view, std::string> texts_of(const Limits& limits, const Options& options) {
  std::map<std::string_view, std::string> texts;
  for_each_option(limits, options, [&](const Option& option) {
    EXPECT_TRUE(texts.emplace(option.name, option.text()).second) << option.name;
  });
  return texts;
}

TEST(OptionTable, EachValueComesBackExactlyFromItsText) {
  const Limits limits{.evaluations = 1, .rank = 7, .seconds = 0.1 + 0.2, .memory_bytes = 1025};
  const Options options{.method = Method::cells,
                        .tolerance = 1.0 / 3,
                        .shrinking = false,
                        .cache_bytes = Index{3} << 20,
                        .seed = 11,
                        .landmarks = {.rule = LandmarkRule::kmeans},
                        .checkpoint = {"a b", 2.5}};
  const auto texts = texts_of(limits, options);
  Limits read_limits;
  Options read;
  for (const auto& table : {option_table(read_limits), option_table(read)}) {
    for (const Option& option : table) {
      if (!texts.at(option.name).empty()) option.parse(texts.at(option.name), 1000);
    }
  }
  EXPECT_EQ(texts_of(read_limits, read), texts);
  EXPECT_EQ(read_limits.evaluations, 1);
  EXPECT_EQ(read_limits.seconds, limits.seconds);
  EXPECT_EQ(read.tolerance, options.tolerance);
  EXPECT_EQ(read.cache_bytes, options.cache_bytes);
  EXPECT_EQ(read.method, Method::cells);
  EXPECT_FALSE(read.shrinking);
}

TEST(OptionTable, AValueOutOfRangeIsNamed) {
  const auto refuses = [](const Limits& limits, const Options& options, const char* message) {
    EXPECT_THAT([&] { check_options(limits, options); },
                ThrowsMessage<std::invalid_argument>(HasSubstr(message)));
  };
  EXPECT_NO_THROW(check_options({.evaluations = 0, .seconds = INFINITY}));
  refuses({.rank = -2}, {}, "the rank must be at least 0, not -2");
  refuses({.seconds = NAN}, {}, "the time limit must be at least 0");
  refuses({}, {.tolerance = 0}, "the tolerance must be finite and above 0, not 0");
  refuses({}, {.checkpoint = {.seconds = -1}}, "the time between checkpoints");
}

}  // namespace option_tests
}  // namespace
}  // namespace mercer

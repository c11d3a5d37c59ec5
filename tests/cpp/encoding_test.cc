// Encoding: what training chooses, and that new rows are treated alike.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <mercer/mercer.h>

#include <cmath>
#include <functional>
#include <numbers>

namespace mercer {
namespace {

using ::testing::Contains;
using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Pair;
using ::testing::Pointwise;
using Kind = ColumnEncoding::Kind;
using Purpose = EncodeOptions::Purpose;
using Values = std::vector<double>;

/// Row-major, whatever the storage.
Values entries(const MatrixView& x) {
  Values result(x.rows() * x.columns());
  const auto copy = [&](const auto& rows) {
    if constexpr (requires { rows.offsets; }) {
      for (Index i = 0; i < x.rows(); ++i) {
        for (Index at = rows.offsets[i]; at < rows.offsets[i + 1]; ++at)
          result[i * x.columns() + rows.indices[at]] = rows.values[at];
      }
    } else {
      result.assign(rows.values.begin(), rows.values.end());
    }
  };
  std::visit(copy, x.storage());
  return result;
}

EncodedDataset training_set(std::string_view file, const TrainingOptions& options = {}) {
  return encode_for_training(parse_dataset(file, {}, "f"), options);
}

/// A constant model, since encoding looks only at a model's shape and schema.
Model shaped(Index features, const Values& classes, Schema schema = {}, Index targets = 1) {
  const Index k = std::ssize(classes);
  ModelParts parts{{.support_vectors = Matrix(Values{}, 0, features),
                    .class_sizes = std::vector<Index>(k),
                    .intercepts = Values(k == 0 ? targets : k * (k - 1) / 2)}};
  parts.problem.loss = k == 0 ? Loss(Squared{}) : Loss(Hinge{});
  parts.training_rows = 10;
  parts.classes = classes;
  parts.schema = std::move(schema);
  return Model(std::move(parts));
}

Model model_of(std::string_view file, const TrainingOptions& options = {}) {
  const EncodedDataset training = training_set(file, options);
  return shaped(training.data.x.columns(), training.classes, training.schema);
}

EncodedData scored(const Model& model, std::string_view file, Purpose purpose = Purpose::score) {
  return encode(parse_dataset(file, {}, "f"), model, {.purpose = purpose});
}

/// A header, then line(0), line(1), …
std::string lines(std::string header, int count, const std::function<std::string(int)>& line) {
  for (int i = 0; i < count; ++i) header.append("\n").append(line(i));
  return header;
}

std::string failure_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const FileError& error) {
    return error.what();
  }
  return "accepted";
}

constexpr const char* fruit =
    "mass,colour,ripe,kind\n1,red,0,apple\n3,green,1,pear\n,red,1,apple\n2,,0,pear\n";

TEST(Training, NumbersAreStandardisedTextIsOneHotAndBitsStay) {
  const EncodedDataset training = training_set(fruit);
  const double z = std::sqrt(1.5);  // 1, 2 and 3 have variance 2/3.
  EXPECT_THAT(entries(training.data.x),
              Pointwise(DoubleNear(1e-15),
                        Values{-z, 0, 0, 1, 0, z, 0, 1, 0, 1, 0, 0, 0, 1, 1, 0, 1, 0, 0, 0}));
  EXPECT_THAT(training.schema.labels, ElementsAre("apple", "pear"));
  EXPECT_THAT(training.data.y, ElementsAre(0, 1, 0, 1));
  EXPECT_EQ(training.data.gaps, 2);
}

TEST(Training, StandardisingSurvivesLargeOffsetsAndExtremes) {
  for (const char* file : {"t,y\n1700000000000,0\n1700000000003,1\n", "t,y\n-1e308,0\n1e308,1\n",
                           "t,y\n1e-300,0\n3e-300,1\n"}) {
    EXPECT_THAT(entries(training_set(file).data.x), Pointwise(DoubleNear(1e-15), Values{-1, 1}))
        << file;
  }
}

TEST(Training, TheTaskFollowsFromTheTarget) {
  const auto task = [](const std::function<double(int)>& target) {
    return training_set(
               lines("x,y", 400, [&](int i) { return fmt::format("{},{}", i, target(i)); }))
        .task;
  };
  EXPECT_EQ(task([](int i) { return i % 2 == 0 ? 0.2 : 0.7; }), Task::classify);
  EXPECT_EQ(task([](int i) { return i < 6 ? i + 1 : 7; }), Task::classify);
  EXPECT_EQ(task([](int i) { return i % 26 + 1; }), Task::classify);
  EXPECT_EQ(task([](int i) { return std::floor(std::sqrt(i)); }), Task::regress);  // A thin tail.
  EXPECT_EQ(task([](int i) { return i % 50 - 20; }), Task::regress);
  EXPECT_EQ(task([](int i) { return i % 3 * 0.5; }), Task::regress);
}

TEST(Training, OnlyVariantsOfOneLabelAreMerged) {
  EXPECT_THAT(training_set("0.2 1:1\n0.7 1:2\n").classes, ElementsAre(0.2, 0.7));
  EXPECT_THAT(training_set("x,y\n1,+\n2,-\n").schema.labels, ElementsAre("+", "-"));
  EXPECT_THAT(training_set("x,y\n1,True\n2,False\n").schema.labels, ElementsAre("False", "True"));
  EXPECT_THAT(training_set("x,y\n1,1.10\n2,1.1\n3,V\n4,W\n").schema.labels,
              ElementsAre("1.1", "1.10", "V", "W"));
  EXPECT_THAT(training_set("x,y\n1,9007199254740992\n2,9007199254740993\n").classes,
              ElementsAre(0, 1));
  EXPECT_THAT(training_set("x,y\n1,yes\n2,Yes\n3,no\n", {.categorical = {"y"}}).schema.labels,
              ElementsAre("Yes", "no", "yes"));
  EXPECT_THAT(training_set("x,y\n1,yes\n2,Yes\n3,no\n").data.notes,
              Contains(HasSubstr("\"yes\" (line 2) and \"Yes\" (line 3)")));
}

TEST(Training, IdentifiersProseAndConstantsMakeNoFeatures) {
  const EncodedDataset training =
      training_set(lines(",user_id,comment,same,empty,x,y", 100, [](int i) {
        return fmt::format("{},{},word {},7,,{},{}", i, 1000 - 3 * i, i, i, i % 2);
      }));
  EXPECT_EQ(training.data.x.columns(), 1);
  EXPECT_EQ(training.schema.columns.back().kind, Kind::number);
  EXPECT_THAT(training.data.warnings, ElementsAre(HasSubstr("\"comment\"")));
}

TEST(Training, AWideTextColumnKeepsItsCommonestValuesInSparseRows) {
  const EncodedDataset training = training_set(lines("x,shop,y", 1000, [](int i) {
    return fmt::format("{},s{},{}", i % 2, i < 44 ? 1000 + i : i % 256, i % 2);
  }));
  ASSERT_EQ(training.data.x.columns(), 1 + max_categories);
  EXPECT_TRUE(training.data.x.view().is_sparse());
  EXPECT_EQ(training.data.unseen_categories, 44);
  EXPECT_EQ(std::ranges::count(entries(training.data.x), 1), 500 + 1000 - 44);
}

TEST(Training, ADateIsItsTrendAndThenItsCyclesInDenseAndSparseRows) {
  for (const int shops : {2, 300}) {
    const EncodedDataset training = training_set(
        lines("day,shop,y", 1400,
              [&](int i) {
                return fmt::format("1970-01-{:02},s{},{}", 1 + i % 14, i % shops, i % 2);
              }) +
        "\n,s0,1");
    const MatrixView x = training.data.x;
    EXPECT_EQ(x.is_sparse(), shops == 300);
    const Values all = entries(x);
    const double angle = 2 * std::numbers::pi * 3 / 7;
    // The days 0 to 13 have variance (14² − 1)/12.
    const Values fourth{-3.5 / std::sqrt(16.25), std::sin(angle), std::cos(angle)};
    EXPECT_THAT(std::span(all).subspan(3 * x.columns(), 3), Pointwise(DoubleNear(1e-13), fourth));
    EXPECT_THAT(std::span(all).last(x.columns()).first(4),
                Pointwise(DoubleNear(1e-13), Values{0, 0, 0, 1}));
  }
}

TEST(Training, StrayTextAmongNumbersIsRefusedButGradesAreNot) {
  const std::string file = lines(
      "x,y", 40, [](int i) { return fmt::format("{}{},{}", i == 30 ? "about " : "", i, i % 2); });
  EXPECT_THAT(failure_of([&] { training_set(file); }),
              HasSubstr("f, line 32, column \"x\": \"about 30\" is not a number"));
  EXPECT_EQ(training_set(file, {.categorical = {"x"}}).data.x.columns(), 40);
  EXPECT_THAT(
      training_set("doors,y\n2,0\n3,1\n4,0\n5more,1\n5more,0\n").schema.columns[0].categories,
      ElementsAre("2", "3", "4", "5more"));
}

TEST(Training, ImpossibleRequestsNameTheCause) {
  const auto failure = [](std::string_view file, const TrainingOptions& options = {}) {
    return failure_of([&] { training_set(file, options); });
  };
  EXPECT_THAT(failure("x,y\n1,a\n2,a\n"), HasSubstr("at least two classes"));
  EXPECT_THAT(failure("x,y\n1,0\ninf,1\n"),
              HasSubstr("line 3, column \"x\": the number is infinite"));
  EXPECT_THAT(failure("x,y\n1,0\n1,1\n"), HasSubstr("no column is left"));
  EXPECT_THAT(failure(fruit, {.target = "sort"}), HasSubstr("no column \"sort\""));
  EXPECT_THAT(failure(fruit, {.task = Task::regress}), HasSubstr("\"apple\" is not a number"));
  EXPECT_THAT(failure(fruit, {.weight = "mass"}), HasSubstr("line 4, column \"mass\": the weight"));
  const std::string many =
      lines("x,y", max_classes + 1, [](int i) { return fmt::format("{0},{0}", i); });
  EXPECT_THAT(failure(many, {.task = Task::classify}), HasSubstr("--task regress"));
}

TEST(Training, NeitherFeaturesNorMessagesDependOnTheThreads) {
  const auto table = [](std::string_view last) {
    const auto line = [](int i) {
      return fmt::format("{},p{},{},{},q{},{}", i % 7, i, i % 9 == 0 ? "" : "a", i % 31, i, i % 2);
    };
    return lines("a,b,c,d,e,y", 6000, line).append(last);  // Enough rows for a task per column.
  };
  const EncodedData one = training_set(table(""), {.threads = 1}).data;
  const EncodedData all = training_set(table("")).data;
  EXPECT_EQ(entries(all.x), entries(one.x));
  EXPECT_EQ(all.gaps, 667);
  EXPECT_THAT(all.warnings, ElementsAre(HasSubstr("\"b\""), HasSubstr("\"e\"")));
  EXPECT_THAT(failure_of([&] { training_set(table("\nx,p,a,x,q,0")); }), HasSubstr("column \"a\""));
}

TEST(NewRows, CertifyingSeesExactlyTheTrainingSet) {
  const char* file = "x,c,y,w\n1,a,10.5,1\n9,z,,1\n2,b,20,2\n4,a,40,0\n";
  const EncodedDataset training = training_set(file, {.weight = "w"});
  EXPECT_THAT(training.data.weights, ElementsAre(1, 2, 0));
  EXPECT_THAT(decode_targets(training.schema, training.data.y),
              Pointwise(DoubleNear(1e-13), Values{10.5, 20, 40}));
  const EncodedData again = scored(model_of(file, {.weight = "w"}), file, Purpose::certify);
  EXPECT_EQ(entries(again.x), entries(training.data.x));
  EXPECT_EQ(again.y, training.data.y);
  EXPECT_EQ(again.weights, training.data.weights);
}

TEST(NewRows, ColumnsMatchByNameOrElseByPosition) {
  const Model model = model_of(fruit);
  const Values expected = entries(scored(model, "mass,colour,ripe,kind\n3,red,1,pear\n").x);
  for (const char* file : {"Kind,RIPE ,extra,Colour,mass\npear,1,x,Red,3\n", "3,red,1,pear\n"}) {
    EXPECT_EQ(entries(scored(model, file).x), expected) << file;
    EXPECT_THAT(scored(model, file).y, ElementsAre(1)) << file;
  }
  EXPECT_EQ(entries(scored(model, "3,red,1\n").x), expected);
  EXPECT_THAT(scored(model, "3,red,1\n").y, IsEmpty());
  const Dataset frame(
      {{"ripe", Values{1}}, {"colour", std::vector<std::string>{"red"}}, {"mass", Values{3}}});
  EXPECT_EQ(entries(encode(frame, model).x), expected);
  EXPECT_THAT(failure_of([&] { scored(model, "mass,ripe\n1,1\n"); }),
              HasSubstr("needs the column \"colour\""));
  EXPECT_THAT(failure_of([&] { scored(model, "1,1\n"); }),
              HasSubstr("takes 3, or 4 with the target"));
  EXPECT_THROW(std::ignore = encode(Dataset({{"mass", Values{1}}}), model), std::invalid_argument);
}

TEST(NewRows, OneColumnNeverServesForTwo) {
  const Model model = model_of("x,X,y\n1,5,0\n2,3,1\n");
  EXPECT_THAT(failure_of([&] { scored(model, "x,y\n1,0\n"); }),
              HasSubstr("needs the column \"X\""));
}

TEST(NewRows, AnUnseenCategoryIsCountedAndSetsNoFeature) {
  const EncodedData data = scored(model_of(fruit), "mass,colour,ripe\n2,blue,0\n");
  EXPECT_THAT(entries(data.x), ElementsAre(0, 0, 0, 0, 0));
  EXPECT_EQ(data.unseen_categories, 1);
  EXPECT_THAT(data.warnings, ElementsAre(HasSubstr("\"blue\" (line 2)")));
}

TEST(NewRows, LabelsMatchAcrossSpellingsAndUnknownOnesAreMistakes) {
  const Model numeric = model_of("x,y\n1,1.0\n2,-1.0\n");
  const EncodedData data = scored(numeric, "x,y\n1,+1\n2,-1\n3,7\n4,\n");
  const Score result = score(numeric, data, Values{1, -1, 1, 1});
  EXPECT_EQ(result.rows, 3);
  EXPECT_EQ(result.accuracy, 2.0 / 3);
  EXPECT_EQ(decode_label(numeric, -1), "-1");
  EXPECT_THAT(scored(model_of("x,y\n1,<=50K\n2,>50K\n"), "x,y\n1,>50K.\n").y, ElementsAre(1));
  EXPECT_THAT(failure_of([&] { scored(numeric, "x,y\n3,7\n", Purpose::certify); }),
              HasSubstr("\"7\" (line 2)"));
}

TEST(NewRows, AModelWithoutNamesTakesFeaturesThenTargets) {
  const Model model = shaped(2, {}, {}, 2);
  const EncodedData data = scored(model, "a,b,y,z\n1,2,3,4\n");
  EXPECT_THAT(entries(data.x), ElementsAre(1, 2));
  EXPECT_THAT(data.y, ElementsAre(3, 4));
  EXPECT_DOUBLE_EQ(score(model, data, Values{0, 0}).rmse.value_or(0), std::sqrt(12.5));
  EXPECT_THAT(failure_of([&] { scored(model, "a,b\n1,\n2,3\n"); }),
              HasSubstr("line 2, column \"b\""));
}

TEST(NewRows, LibsvmIndicesMeanWhatTheyDidInTraining) {
  const Model from_one = model_of("1 1:1\n0 2:1\n"), from_zero = model_of("1 0:1\n0 1:1\n");
  EXPECT_THAT(entries(scored(from_one, "1 1:5\n").x), ElementsAre(5, 0));
  EXPECT_THAT(entries(scored(from_zero, "1 1:5\n").x), ElementsAre(0, 5));
  // Features that training never saw are kept, as they count in the distance.
  EXPECT_THAT(entries(scored(from_one, "1 0:9 1:5 3:7\n").x), ElementsAre(5, 0, 7, 9));
  // For a model from arrays, the file must show it.
  EXPECT_THAT(failure_of([] { scored(shaped(2, {0, 1}), "1 1:5\n"); }), HasSubstr("--one-based"));
  EXPECT_THAT(entries(scored(shaped(2, {0, 1}), "1 2:5\n").x), ElementsAre(0, 5));
  EXPECT_THAT(entries(scored(shaped(2, {0, 1}), "1 0:9 1:5\n").x), ElementsAre(9, 5));
  EXPECT_THAT(failure_of([] { scored(model_of(fruit), "1 1:5\n"); }),
              HasSubstr("trained on a table"));
}

TEST(ClassWeights, BalancedOnesGiveEachClassTheSameTotal) {
  EXPECT_THAT(balanced_class_weights(Values{5, 5, 5, 7}),
              ElementsAre(Pair(5, 4.0 / 6), Pair(7, 2)));
}

}  // namespace
}  // namespace mercer

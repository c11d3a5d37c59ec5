// What the command does, through the public headers alone.
#include <gmock/gmock.h>
#include <mercer/mercer.h>

#include <cmath>

namespace mercer {
namespace {
namespace posing_tests {

using ::testing::DoubleEq;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(Regularisation, ItsThreeFormsAgreeWhicheverIsGiven) {
  for (const Problem& problem :
       {Problem{.lambda = 1.0 / 32}, Problem{.c = 4}, Problem{.alpha = {0.125}}}) {
    const auto [lambda, c, alpha] = regularisation(problem, 8);
    EXPECT_THAT((std::vector{lambda, c, alpha}), ElementsAre(1.0 / 32, 4, 0.125));
  }
  EXPECT_EQ(regularisation({.loss = Squared{}}, 8).alpha, 1);
  EXPECT_EQ(regularisation({.alpha = {1, 2}}, 8, 1).c, 0.25);
  EXPECT_EQ(regularisation({.radius = 1}, 8).lambda, 0);
}

TEST(ChooseGamma, FollowsScikitLearnsRules) {
  const Matrix x(std::vector<double>{0, 4, 4, 0}, 2, 2);  // The variance is 4.
  EXPECT_EQ(choose_gamma(GammaRule::scale, x, Gaussian{}), 0.125);
  EXPECT_EQ(choose_gamma(GammaRule::automatic, x, ChiSquared{}), 0.5);
  EXPECT_EQ(choose_gamma(GammaRule::pairwise, x, ChiSquared{}), 1);
  EXPECT_EQ(choose_gamma(GammaRule::pairwise, x, Gaussian{}), 0.5);
  EXPECT_EQ(choose_gamma(GammaRule::scale, x, Linear{}), 1);
}

TEST(OneVsRestScores, AreVotesWithATieBreakBelowAThird) {
  const std::vector<double> cycle{2, -1, 1};  // Each class wins one pair.
  EXPECT_THAT(one_vs_rest_scores(cycle, 3), ElementsAre(DoubleEq(7.0 / 6), DoubleEq(5.0 / 6), 1));
  EXPECT_THROW(std::ignore = one_vs_rest_scores(cycle, 4), std::invalid_argument);
  EXPECT_THROW(std::ignore = one_vs_rest_scores(cycle, 1), std::invalid_argument);
}

TEST(PoseProblem, TakesATableToAModelAndItsScore) {
  const Dataset table = parse_dataset("x,kind\n1,a\n2,a\n3,a\n9,b\n");
  const ProblemRequest request{.gamma = GammaRule::automatic, .c = 10, .balanced = true};
  const EncodedDataset training = encode_for_problem(table, request);
  const Problem problem = pose_problem(request, training);
  EXPECT_EQ(describe(problem), "kernel rbf, gamma 1, loss hinge, C 10, weighted classes");
  EXPECT_EQ(problem.class_weights.at(encode_label(training, "b")), 2);

  const Model model =
      with_schema(fit(training.data.x, training.data.targets(), problem).model, training.schema);
  EXPECT_THAT(summary_json(model), HasSubstr(R"("classes":["a","b"])"));
  Index visited = 0;
  const PredictionTotals totals =
      predict_in_batches(table, model, {.purpose = EncodeOptions::Purpose::score}, false, {},
                         [&](const EncodedData& /*batch*/, const Predictions& made) {
                           visited += std::ssize(made.values);
                         });
  EXPECT_EQ(visited, 4);
  EXPECT_EQ(totals.scores.model.accuracy, 1);
}

TEST(LibsvmPrograms, TrainAndScaleDataInMemory) {
  const Dataset data = parse_dataset("1 1:0\n1 1:1\n-1 1:3\n-1 1:4\n");
  std::string printed;
  const libsvm::Listener listener{.print = [&](std::string_view lines) { printed += lines; }};
  libsvm::scale(data, {.low = 0}, listener);
  EXPECT_EQ(printed, "1 \n1 1:0.25 \n-1 1:0.75 \n-1 1:1 \n");
  EXPECT_EQ(imported_type(from_bytes(libsvm::train(data, {}, listener))), SvmType::c_svc);
  EXPECT_THAT(printed, HasSubstr("Total nSV = "));
  EXPECT_EQ(libsvm::cross_validate(data, {}, 2).right, 4);
  EXPECT_THROW(std::ignore = libsvm::cross_validate(data, {}, 1), std::invalid_argument);
  EXPECT_THROW(std::ignore = libsvm::train(parse_dataset("x,y\n1,2\n"), {}), FileError);
}

}  // namespace posing_tests
}  // namespace
}  // namespace mercer

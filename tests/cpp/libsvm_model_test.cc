// LIBSVM's model files: what they mean, that they come back whole, and that damage is refused.
#include <gmock/gmock.h>
#include <mercer/mercer.h>

#include <cmath>
#include <random>
#include <string>
#include <vector>

namespace mercer {
namespace {

/// Its pairs are (5, 1), (5, 3) and (1, 3), so the first two turn around in a Model.
constexpr std::string_view three_labels =
    "svm_type nu_svc\nkernel_type linear\nnr_class 3\ntotal_sv 3\nrho 0.5 -1 0.25\nlabel 5 1 3\n"
    "probA -1 -2 -3\nprobB 0.125 0.25 0.5\nnr_sv 1 1 1\nSV\n"
    "1 2 1:1 \n-1 4 2:1 \n-2 -4 1:0.1 3:-7 \n";

constexpr std::string_view one_output =
    "svm_type epsilon_svr\nkernel_type rbf\ngamma 0.5\nnr_class 2\ntotal_sv 2\nrho 3\nSV\n"
    "1 1:1 \n-1 2:1.25 \n";

std::string edited(std::string_view text, std::string_view old, std::string_view replacement) {
  return std::string(text).replace(text.find(old), old.size(), replacement);
}

std::string refusal_to_import(std::string_view text) {
  try {
    std::ignore = from_bytes(text);
  } catch (const FileError& error) {
    return error.what();
  }
  return "";
}

Matrix normal_rows(Index rows, Index columns) {
  std::mt19937 engine(1);
  std::vector<double> values(rows * columns);
  for (double& value : values) value = std::normal_distribution()(engine);
  return {std::move(values), rows, columns};
}

std::vector<double> cycling_labels(Index rows, Index classes) {
  std::vector<double> labels(rows);
  for (Index row = 0; row < rows; ++row) labels[row] = static_cast<double>(row % classes);
  return labels;
}

TEST(LibsvmModel, PairsTurnAroundWhereTheLabelsFall) {
  const Model model = from_bytes(three_labels);
  const Matrix x(std::vector<double>{10, 100, 0}, 1, 3);
  // In the file's order they are 10 − 100 − 0.5, 20 − 2 + 1 and 400 − 4 − 0.25.
  EXPECT_THAT(model.classes(), ::testing::ElementsAre(1, 3, 5));
  EXPECT_THAT(model.decision_function(x),
              ::testing::Pointwise(::testing::DoubleEq(), {395.75, 90.5, -19.0}));
  EXPECT_THAT(model.predict(x), ::testing::ElementsAre(1));
}

TEST(LibsvmModel, AFileComesBackAsItWasEvenThroughMercersOwn) {
  for (const std::string_view text : {three_labels, one_output}) {
    EXPECT_EQ(to_libsvm(from_bytes(to_bytes(from_bytes(text)))), text);
  }
  EXPECT_EQ(imported_type(from_bytes(three_labels)), SvmType::nu_svc);
}

TEST(LibsvmModel, AByteOrderMarkCarriageReturnsAndTextBelowChangeNothing) {
  std::string text = "\xEF\xBB\xBF";
  for (const char c : one_output) text += c == '\n' ? "\r\n" : std::string(1, c);
  EXPECT_EQ(to_libsvm(from_bytes(text + "\r\n# Made on Monday")), one_output);
}

TEST(LibsvmModel, EveryCutIsRefused) {
  for (const std::string_view text : {three_labels, one_output}) {
    for (std::size_t size = 0; size < text.size(); ++size) {
      EXPECT_NE(refusal_to_import(text.substr(0, size)), "") << size;
    }
  }
}

TEST(LibsvmModel, DamageIsRefusedWithItsLine) {
  const auto expect = [](std::string_view text, auto old, auto replacement, auto message) {
    EXPECT_THAT(refusal_to_import(edited(text, old, replacement)), ::testing::HasSubstr(message));
  };
  expect(three_labels, "nr_class 3", "nr_class 2000000000", "line 3: nr_class");
  expect(three_labels, "nr_sv 1 1 1", "nr_sv 1 1 2", "line 9: nr_sv does not add up");
  expect(three_labels, "label 5 1 3", "label 5 1 5", "line 6: label has a class twice");
  expect(three_labels, "rho 0.5 ", "rho ", "line 5: rho has 2 values, and should have 3");
  expect(three_labels, "probB", "probC", "line 8: \"probC\" is not a key");
  expect(three_labels, "-1 4 2:1", "-1 2:1", "line 12: \"2:1\" is not a finite number");
  expect(one_output, "total_sv 2", "total_sv 2000000000", "it has 2 of its 2,000,000,000");
  expect(one_output, "total_sv 2", "total_sv 1", "line 9: there are more support vectors");
  expect(one_output, "gamma 0.5\n", "", "the header has no gamma");
  expect(one_output, "gamma 0.5", "gamma -1", "gamma");
  expect(one_output, "rho 3", "rho nan", "line 6: \"nan\" is not a finite number");
  expect(one_output, "2:1.25", "4294967297:1", "line 9: \"4294967297:1\" has an index");
  expect(one_output, "rbf", "precomputed", "line 8: a precomputed kernel's support vector");
}

TEST(LibsvmModel, HasNoCertificateBecauseItsObjectiveIsUnknown) {
  const Certificate certificate =
      certify(from_bytes(three_labels), normal_rows(3, 3), std::vector<double>{1, 3, 5});
  EXPECT_FALSE(certificate.objective || certificate.lower_bound || certificate.gap);
  EXPECT_THAT(certificate.notes, ::testing::ElementsAre(::testing::HasSubstr("does not record C")));
}

TEST(LibsvmModel, KeepsTheValuesOfLandmarksThatServeEveryPair) {
  const Matrix x = normal_rows(60, 3);
  const Model model =
      fit(x, cycling_labels(60, 4), {}, {.rank = 7}, {.method = Method::nystrom}).model;
  ASSERT_TRUE(model.parts().class_sizes.empty());
  // The same terms, summed in another order.
  EXPECT_THAT(from_bytes(to_libsvm(model)).decision_function(x),
              ::testing::Pointwise(::testing::DoubleNear(1e-12), model.decision_function(x)));
}

TEST(LibsvmModel, PredictsInTheTargetsOwnUnits) {
  const Matrix x = normal_rows(20, 2);
  const Schema schema{.target_centre = 100, .target_scale = 8};
  const Model model = with_schema(fit(x, cycling_labels(20, 5), {.loss = Squared{}}).model, schema);
  EXPECT_THAT(from_bytes(to_libsvm(model)).predict(x),
              ::testing::Pointwise(::testing::DoubleNear(1e-11),
                                   decode_targets(schema, model.decision_function(x))));
}

TEST(LibsvmModel, WhatTheFormatCannotHoldIsRefused) {
  const Matrix x = normal_rows(10, 1);
  const std::vector<double> y = cycling_labels(10, 2);
  const auto expect = [](const Model& model, const char* what) {
    EXPECT_THAT([&] { std::ignore = to_libsvm(model); },
                ::testing::ThrowsMessage<std::invalid_argument>(::testing::HasSubstr(what)));
  };
  expect(fit(x, y, {.kernel = Laplacian{}}).model, "the laplacian kernel");
  expect(with_schema(fit(x, y, {}).model, {.labels = {"no", "yes"}}), "labels that are text");
  expect(with_schema(fit(x, y, {}).model, {.columns = {{.scale = 2}}}), "standardised");
}

TEST(LibsvmModel, AFractionalDegreeIsNotWritten) {
  ModelParts parts{{.support_vectors = Matrix(std::vector<double>{}, 0, 1), .intercepts = {0}}};
  parts.problem = {.kernel = Polynomial{.degree = 2}, .loss = Squared{}};
  parts.training_rows = 1;
  EXPECT_NE(to_libsvm(Model(parts)).find("degree 2\n"), std::string::npos);
  parts.problem.kernel = Polynomial{.degree = 2.5};
  EXPECT_THROW(std::ignore = to_libsvm(Model(parts)), std::invalid_argument);
}

}  // namespace
}  // namespace mercer

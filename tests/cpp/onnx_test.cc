// tests/python/test_onnx.py runs the graphs. These are the parts of the interface that only C++
// has.

#include <gtest/gtest.h>
#include <mercer/encoding.h>
#include <mercer/fit.h>
#include <mercer/onnx.h>

#include <cmath>
#include <stdexcept>

namespace mercer {
namespace {

using Texts = std::vector<std::string>;

Model model_of_sales() {
  const EncodedDataset training = encode_for_training(Dataset(std::vector<Column>{
      {"town", Texts{"Aix", "Bath", "Aix", "Bath", "Aix", "Bath"}},
      {"sold", Texts{"2020-01-31", "2020-03-01", "", "2021-05-02", "2022-07-09", "2020-01-01"}},
      {"price", Texts{"low", "high", "fair", "low", "high", "fair"}}}));
  Options options;
  options.probabilities = true;
  return with_schema(fit(training.data.x, training.data.targets(), {}, {}, options).model,
                     training.schema);
}

TEST(Onnx, InputsHaveEachCellAsMercerReadsIt) {
  const Dataset rows(std::vector<Column>{{"sold", Texts{"1970-01-02 01:00", "NA"}},
                                         {"town", Texts{" BATH ", "Paris"}}});
  const std::vector<OnnxInput> inputs = onnx_inputs(model_of_sales(), rows);
  ASSERT_EQ(inputs.size(), 2);
  EXPECT_EQ(inputs[0].name, "town");
  EXPECT_EQ(std::get<Texts>(inputs[0].cells), (Texts{"Bath", "(unseen)"}));
  const auto& seconds = std::get<std::vector<double>>(inputs[1].cells);
  EXPECT_DOUBLE_EQ(seconds.at(0), 25 * 3600);
  EXPECT_TRUE(std::isnan(seconds.at(1)));
}

TEST(Onnx, LabelsAreTheSchemasUnlessThereIsAnotherForEachClass) {
  const Model model = model_of_sales();
  EXPECT_NE(to_onnx(model).find(R"(["fair","high","low"])"), std::string::npos);
  EXPECT_NE(to_onnx(model, {.labels = std::vector{0.5, 1.5, 2.5}}).find("[0.5,1.5,2.5]"),
            std::string::npos);
  EXPECT_THROW(std::ignore = to_onnx(model, {.labels = Texts{"a", "b"}}), std::invalid_argument);
  EXPECT_THROW(std::ignore = to_onnx(model, {.break_ties = true, .pair_scores = true}),
               std::invalid_argument);
}

}  // namespace
}  // namespace mercer

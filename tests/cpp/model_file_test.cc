// The model file: an exact round trip, and a clear refusal of anything else.
#include <gmock/gmock.h>
#include <mercer/mercer.h>

#include <bit>
#include <cmath>
#include <functional>
#include <limits>

#include "losses/loss.h"
#include "model/model_file_container.h"
#include "model/model_file_json.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace mercer {
namespace {

using io::Json;
using ::testing::HasSubstr;
using Values = std::vector<double>;

/// No field has its default, and the numbers need all their digits.
ModelParts awkward_parts(Matrix support_vectors) {
  return {{.support_vectors = std::move(support_vectors),
           .support = {3, Index{1} << 33},
           .class_sizes = {1, 1, 0},
           .coefficients = {1.0 / 3, -1.0 / 3, 0, 0},
           .intercepts = {-0.0, 1e308, -5e-324}},
          {.kernel = Polynomial{.gamma = 0.1 + 0.2, .coef0 = 5e-324, .degree = 7},
           .loss = Quantile{.tau = 0.1},
           .c = infinity,
           .intercept = false,
           .class_weights = {{0.2, 1.0 / 3}},
           .radius = 1.0 / 9,
           .task = Task::classify},
          Index{1} << 40,
          {0.2, 0.7, 9},
          {},
          {},
          1e-7 / 3,
          {.method = Method::subsample,
           .kernel_evaluations = (Index{1} << 53) + 1,
           .seconds = 0.1,
           .stop_reason = StopReason::time_limit,
           .objective = infinity,
           .lower_bound = 1e-300,
           .rows_used = 2,
           .iterations = {1, 2, 3},
           .notes = {"é"},
           .warnings = {"a\nb"},
           .reason = "why",
           .training_loss = 0.7,
           .is_indefinite = true,
           .holds_weights = true},
          {.columns = {{.name = "x", .fill = 1.0 / 7, .centre = -1e300, .scale = 3},
                       {.name = "\xFF", .kind = ColumnEncoding::Kind::category, .categories = {""}},
                       {.name = "id", .kind = ColumnEncoding::Kind::ignored}},
           .target = "y",
           .labels = {"a", std::string("b\0c", 3), "\x1b"},
           .target_centre = 1,
           .target_scale = 2,
           .weight = "w",
           .layout = {"x", "\xFF", "id", "w", "y"},
           .positional = true,
           .first_index = 0},
          R"({"from": "a test"})"};
}

template <Real T>
Matrix dense_rows() {
  return {std::vector<T>{T(0.1), 0, std::numeric_limits<T>::denorm_min(), T(-1) / 3}, 2, 2};
}

template <Real T, SparseIndex I>
Matrix sparse_rows() {
  return {std::vector<T>{T(0.1), 2, T(-1) / 3}, std::vector<I>{0, 0, 1}, std::vector<I>{0, 1, 3},
          2};
}

std::vector<std::uint64_t> bits(const auto& values) {
  std::vector<std::uint64_t> result;
  result.reserve(values.size());
  for (const auto value : values)
    result.push_back(std::bit_cast<std::uint64_t>(static_cast<double>(value)));
  return result;
}

std::vector<std::vector<std::uint64_t>> bits_of(const MatrixView& x) {
  const auto arrays = [](const auto& rows) -> std::vector<std::vector<std::uint64_t>> {
    if constexpr (requires { rows.offsets; })
      return {bits(rows.values), bits(rows.indices), bits(rows.offsets)};
    return {bits(rows.values)};
  };
  return std::visit(arrays, x.storage());
}

std::string sample_bytes() {
  return to_bytes(Model(awkward_parts(sparse_rows<double, std::int32_t>())));
}

std::string refusal_to_load(std::string_view bytes) {
  try {
    std::ignore = from_bytes(bytes);
  } catch (const FileError& error) {
    return error.what();
  }
  return "accepted";
}

/// The sample with its header changed and its checksum right.
std::string edited(const std::function<void(Json&)>& edit) {
  const std::string bytes = sample_bytes();
  const auto [text, arrays] = io::unpack_sections(bytes);
  Json header = Json::parse(text);
  edit(header);
  return io::pack_sections({header.dump(), arrays});
}

TEST(ModelFile, AReportWithoutFactsGetsThoseThatItsNotesState) {
  const auto stored = [](const std::string& note) {
    auto json = io::write_report({.notes = {"Another note.", note}});
    json.erase("is_indefinite");
    json.erase("holds_weights");
    const Report report = io::read_report(json);
    return std::pair(report.is_indefinite, report.holds_weights);
  };
  EXPECT_EQ(
      stored("The kernel is not positive semi-definite, so there is no norm, objective or gap."),
      std::pair(true, false));
  EXPECT_EQ(stored("The solver could not reach its tolerance with coefficients on the rows, so the "
                   "model holds the columns' weights, as one support vector for each output."),
            std::pair(false, true));
  EXPECT_EQ(stored("The lower bound assumes that the kernel is positive semi-definite."),
            std::pair(false, false));
}

TEST(ModelFile, EveryPartComesBackBitForBit) {
  for (const Matrix& rows :
       {dense_rows<double>(), dense_rows<float>(), sparse_rows<double, std::int32_t>(),
        sparse_rows<double, std::int64_t>(), sparse_rows<float, std::int32_t>(),
        sparse_rows<float, std::int64_t>()}) {
    const Model saved(awkward_parts(rows));
    const Model loaded = from_bytes(to_bytes(saved));
    const ModelParts &a = saved.parts(), &b = loaded.parts();
    EXPECT_EQ(a.support_vectors.view().storage().index(),
              b.support_vectors.view().storage().index());
    EXPECT_EQ(bits_of(a.support_vectors), bits_of(b.support_vectors));
    EXPECT_EQ(bits(a.coefficients), bits(b.coefficients));
    EXPECT_EQ(bits(a.intercepts), bits(b.intercepts));
    const auto rest = [](const ModelParts& p) {
      return std::tie(p.problem, p.training_rows, p.support, p.classes, p.class_sizes,
                      p.prediction_tolerance, p.report, p.schema, p.metadata);
    };
    EXPECT_TRUE(rest(a) == rest(b));
  }
}

TEST(ModelFile, AConstantModelOfEveryKernelAndLossComesBack) {
  for (const char* kernel :
       {"rbf", "linear", "poly", "sigmoid", "laplacian", "matern12", "matern32", "matern52"}) {
    for (Problem problem : {Problem{.loss = EpsilonInsensitive{0.3}, .lambda = 1e-5},
                            Problem{.loss = Squared{}, .alpha = {0.1, 2}}}) {
      problem.kernel = make_kernel(kernel, {.gamma = 0.3, .coef0 = -1, .degree = 2});
      const Expansion constant{.support_vectors = Matrix(Values{}, 0, 1), .intercepts = {4, 5}};
      const Model loaded = from_bytes(to_bytes(Model(ModelParts{constant, problem, 1})));
      EXPECT_TRUE(loaded.problem() == problem) << kernel;
      EXPECT_EQ(loaded.predict(Matrix(Values{1}, 1, 1)), (Values{4, 5}));
    }
  }
}

TEST(ModelFile, ASplitThatIsNotPartOfATreeIsRefused) {
  const auto constant = [](double value) {
    return Expansion{.support_vectors = Matrix(Values{}, 0, 1), .intercepts = {value}};
  };
  ModelParts parts{constant(0), {.loss = Squared{}}, 1};
  parts.partition = {{{.column = 0, .threshold = 1, .width = 0.5, .below = -1, .above = 1},
                      {.column = 0, .threshold = 5, .below = -2, .above = -3}},
                     {constant(10), constant(20), constant(30)}};
  const Model loaded = from_bytes(to_bytes(Model(parts)));
  EXPECT_EQ(loaded.predict(Matrix(Values{0, 1, 4, 5}, 4, 1)), (Values{10, 15, 20, 30}));
  for (const Index child : {0, 1, 2, -1, -4}) {
    parts.partition.splits[1].above = child;
    EXPECT_THROW(Model{parts}, std::invalid_argument) << child;
  }
}

TEST(ModelFile, EveryTruncationAndEveryChangedByteIsRefused) {
  const std::string bytes = sample_bytes();
  for (std::size_t at = 1; at < bytes.size(); ++at) {
    ASSERT_THAT(refusal_to_load(bytes.substr(0, at)), HasSubstr("cut short")) << at;
    std::string changed = bytes;
    changed[at] ^= 0x10;
    ASSERT_NE(refusal_to_load(changed), "accepted") << at;
  }
  EXPECT_THAT(refusal_to_load(bytes + "x"), HasSubstr("damaged"));
  EXPECT_THAT(refusal_to_load(""), HasSubstr("empty"));
  EXPECT_THAT(refusal_to_load("solver_type L2R_LR\n"), HasSubstr("not a Mercer model"));
}

TEST(ModelFile, WhatOnlyANewerReleaseKnowsIsRefusedByName) {
  std::string bytes = sample_bytes();
  bytes[8] = 3;
  bytes.resize(bytes.size() - 8);
  io::append_little_endian<std::uint64_t>(
      bytes, std::vector<std::uint64_t>{XXH64(bytes.data(), bytes.size(), 0)});
  EXPECT_THAT(refusal_to_load(bytes), HasSubstr("format 3"));
  for (const char* key : {"/kind", "/problem/kernel/name", "/problem/loss/name", "/report/method",
                          "/schema/columns/0/kind"}) {
    EXPECT_THAT(
        refusal_to_load(edited([&](Json& header) { header[Json::json_pointer(key)] = "novel"; })),
        HasSubstr("\"novel\", which this release does not know"));
  }
  EXPECT_EQ(refusal_to_load(edited([](Json& header) { header["novel"] = 1; })), "accepted");
}

TEST(ModelFile, AnyWrongValueInTheHeaderLoadsSafelyOrIsRefused) {
  const Json leaves = Json::parse(io::unpack_sections(sample_bytes()).header).flatten();
  const Matrix row(std::vector<double>{1}, std::vector<Index>{0}, std::vector<Index>{0, 1}, 1);
  Index refused = 0;
  for (const auto& leaf : leaves.items()) {
    for (const Json& wrong :
         {Json(0), Json(-1), Json(1), Json(Index{1} << 61), Json("nan"), Json()}) {
      SCOPED_TRACE(leaf.key() + " = " + wrong.dump());
      try {
        const Model model = from_bytes(
            edited([&](Json& header) { header[Json::json_pointer(leaf.key())] = wrong; }));
        EXPECT_EQ(model.predict(row).size(), 1U);
      } catch (const FileError&) {
        ++refused;
      } catch (const std::overflow_error&) {
        // A valid model, but its numbers are too large to predict with.
      }
    }
  }
  EXPECT_GT(refused, 2 * std::ssize(leaves));
  EXPECT_THAT(refusal_to_load(
                  io::pack_sections({std::string(100'000, '[') + std::string(100'000, ']'), ""})),
              HasSubstr("not valid"));
}

TEST(ModelFile, DeepNestingUnderAnOptionalKeyIsRefused) {
  const std::string bytes = sample_bytes();
  const auto [header, arrays] = io::unpack_sections(bytes);
  const std::string deep = std::string(200'000, '[') + std::string(200'000, ']');
  for (const std::string key : {"\"radius\":", "\"reason\":", "\"equivalents\":"}) {
    std::string changed(header);
    changed.insert(changed.find(key) + key.size(), deep + ",\"was\":");
    EXPECT_THAT(refusal_to_load(io::pack_sections({changed, arrays})), HasSubstr("not valid"));
  }
}

}  // namespace
}  // namespace mercer

// Any bytes are either refused with a FileError, or give a model that predicts and saves.
//
// A changed byte would never get past the checksum. So an input that starts with "{" is a header, a
// NUL and the arrays, which are framed and checksummed here. Any other input is a whole file,
// Mercer's or LIBSVM's.
#include <mercer/mercer.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <stdexcept>

#include "claims.h"
#include "model/model_file_container.h"
#include "mutation.h"

namespace mercer::fuzz {
namespace {

constexpr Index test_rows = 3;

std::string file_of(std::string_view input) {
  const std::size_t end = input.find('\0');
  if (!input.starts_with('{') || end == input.npos) return std::string(input);
  return io::pack_sections({input.substr(0, end), input.substr(end + 1)});
}

std::string input_of(const Model& model) {
  const std::string file = to_bytes(model);
  const auto [header, arrays] = io::unpack_sections(file);
  return std::string(header).append(1, '\0').append(arrays);
}

std::optional<Model> try_to_load(std::string_view bytes) {
  try {
    return from_bytes(bytes);
  } catch (const FileError& refusal) {
    claim_printable(refusal);
    return {};
  }
}

Matrix sparse_rows(Index columns) {
  return {std::vector{0.5, 2.0}, std::vector<Index>{0, columns - 1}, std::vector<Index>{0, 1, 1, 2},
          columns};
}

Matrix dense_rows(Index columns) {
  std::vector<float> values(test_rows * columns);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(i % 5) / 4;
  return {std::move(values), test_rows, columns};
}

void check_predictions(const Model& model, const MatrixView& x) {
  const Execution execution{.threads = 1};
  try {
    const std::vector<double> predictions = model.predict(x, execution);
    claim(std::ssize(predictions) == x.rows() * (model.is_classifier() ? 1 : model.outputs()),
          "each row has a prediction");
    const auto is_class = [&](double y) { return std::ranges::binary_search(model.classes(), y); };
    claim(!model.is_classifier() || std::ranges::all_of(predictions, is_class),
          "each label is one of the classes");
    claim(std::ssize(model.decision_function(x, execution)) == x.rows() * model.outputs(),
          "each row has its decision values");
    if (!model.has_probabilities()) return;
    claim(std::ranges::all_of(model.probabilities(x, execution),
                              [](double p) { return p >= 0 && p <= 1; }),
          "probabilities lie between 0 and 1");
  } catch (const std::overflow_error& refusal) {
    claim_printable(refusal);
  } catch (const std::invalid_argument& refusal) {  // The kernel cannot take these rows.
    claim_printable(refusal);
  }
}

/// A table of ones, as wide as the one that the model was trained on.
void check_schema(const Model& model) {
  std::string row = "1";
  for (std::size_t i = 1; i < model.schema().layout.size(); ++i) row += ",1";
  try {
    const Dataset table = parse_dataset(row, {.header = false});
    check_predictions(model, encode(table, model, {.purpose = EncodeOptions::Purpose::score}).x);
  } catch (const FileError& refusal) {
    claim_printable(refusal);
  }
}

void check_export(const Model& model) {
  std::string text;
  try {
    text = to_libsvm(model);
  } catch (const std::invalid_argument& refusal) {
    claim_printable(refusal);
    return;
  }
  claim(try_to_load(text).has_value(), "a model that is written for LIBSVM loads again");
}

void check_model(const Model& model) {
  const std::string saved = to_bytes(model);
  claim(to_bytes(from_bytes(saved)) == saved, "a saved model loads unchanged");
  check_predictions(model, sparse_rows(std::max<Index>(model.features(), 1)));
  if (model.features() <= 1000) check_predictions(model, dense_rows(model.features()));
  check_schema(model);
  check_export(model);
}

}  // namespace
}  // namespace mercer::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  using namespace mercer::fuzz;
  const auto model = try_to_load(file_of(as_text(bytes, size)));
  if (model) check_model(*model);
  return 0;
}

// Now and then a LIBSVM model moves to Mercer's format, which adds to the kinds of model there.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* bytes, std::size_t size,
                                               std::size_t room, unsigned seed) {
  using namespace mercer::fuzz;
  const auto model = seed % 64 == 0 ? try_to_load(as_text(bytes, size)) : std::nullopt;
  return model ? store(input_of(*model), {bytes, room}) : mutate({bytes, room}, size, seed);
}

// Any bytes are either refused with a FileError, or give a training set that a saved model encodes
// again exactly. The input's last byte chooses the options, and the rest is the file.
#include <cstdint>

#include "mutation.h"
#include "training_sets.h"

namespace mercer::fuzz {
namespace {

void check_file(std::string_view file, Choices choices) {
  const auto training =
      checked_training_set([&] { return parse_dataset(file, read_options(choices)); }, choices);
  if (!training) return;
  const Model model = model_for(*training);
  try {
    const Dataset rows = parse_dataset(file, reading_for(model, read_options(choices)));
    check_contents(encode(rows, model, {.purpose = EncodeOptions::Purpose::score}).x);
  } catch (const FileError& refusal) {  // A row with no target may hold anything.
    claim_printable(refusal);
  }
}

}  // namespace
}  // namespace mercer::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  if (size == 0) return 0;
  mercer::fuzz::check_file(mercer::fuzz::as_text(bytes, size - 1), bytes[size - 1]);
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* bytes, std::size_t size,
                                               std::size_t room, unsigned seed) {
  return mercer::fuzz::mutate({bytes, room}, size, seed);
}

// A file that is read in batches, through scratch, gives what it does when it is read whole. The
// input's last byte chooses the options. If the byte before it is 1, the file's second half is
// repeated until there is more than one batch.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>

#include "io/batches.h"
#include "mutation.h"
#include "training_sets.h"

namespace mercer::fuzz {
namespace {

std::string lengthened(std::string file) {
  const std::string rows = file.substr(file.find('\n', file.size() / 2) + 1);
  const Index lines = std::ranges::count(rows, '\n');
  for (Index added = 0; lines > 0 && added < io::most_batch_rows && file.size() < (1 << 17);
       added += lines)
    file += rows;
  return file;
}

/// The path of a file in memory that holds `bytes`, until the next call.
std::string as_file(std::string_view bytes) {
  static const int descriptor = ::memfd_create("rows", 0);
  claim(::ftruncate(descriptor, 0) == 0 &&
            ::pwrite(descriptor, bytes.data(), bytes.size(), 0) == std::ssize(bytes),
        "the input is stored");
  return "/proc/self/fd/" + std::to_string(descriptor);
}

/// Without the moments, which merging the batches rounds differently.
Schema shape_of(Schema schema) {
  schema.target_centre = schema.target_scale = 1;
  for (ColumnEncoding& column : schema.columns) column.fill = column.centre = column.scale = 1;
  return schema;
}

void check_file(const std::string& file, Choices choices) {
  ReadOptions options = read_options(choices);
  options.max_bytes = 1 << 18;
  const Execution limited{.threads = 1, .memory_bytes = 0};
  const auto whole = checked_training_set([&] { return parse_dataset(file, options); }, choices);
  const auto streamed = checked_training_set(
      [&] { return open_dataset(as_file(file), options, limited); }, choices, limited);
  claim(whole.has_value() == streamed.has_value(), "both readers accept the file, or neither");
  if (!whole || !streamed) return;
  claim(whole->data.x.rows() == streamed->data.x.rows(), "both find the same rows");
  claim(whole->classes == streamed->classes, "both find the same classes");
  claim(shape_of(whole->schema) == shape_of(streamed->schema), "both choose the same encoding");
}

}  // namespace
}  // namespace mercer::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  using namespace mercer::fuzz;
  if (size < 2) return 0;
  const std::string file(as_text(bytes, size - 2));
  check_file(bytes[size - 2] == 1 ? lengthened(file) : file, bytes[size - 1]);
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* bytes, std::size_t size,
                                               std::size_t room, unsigned seed) {
  return mercer::fuzz::mutate({bytes, room}, size, seed);
}

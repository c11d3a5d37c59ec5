// Any cache is either refused with a FileError, or gives a sound training set.
//
// A changed byte would never get past the checksums, so they are made good here. An input that is
// text stands for its cache, until the mutator turns it into that.
#include <array>
#include <cstdint>
#include <utility>

#include "io/cache_format.h"
#include "io/cache_writer.h"
#include "io/checksum.h"
#include "io/libsvm_reader.h"
#include "io/little_endian.h"
#include "io/table_reader.h"
#include "io/text_decoder.h"
#include "mutation.h"
#include "training_sets.h"

namespace mercer::fuzz {
namespace {

using io::cache::word;

std::string cache_of(std::string_view input) {
  if (input.starts_with(io::cache::magic)) return std::string(input);
  std::string cache;

  const io::CacheOutput output{[&](std::string_view bytes) { cache += bytes; }};
  try {
    io::TextDecoder decoder("text", "");
    const auto refill = [&](std::string& text) {
      decoder.decode(input, text);
      return !std::exchange(input, {}).empty();
    };
    io::LineReader lines(refill, "text");
    if (io::looks_like_libsvm(lines.preview(), false)) {
      io::cache_libsvm(lines, true, output);
    } else {
      const auto read = [&](std::vector<std::string>& notes, const auto& take) {
        return io::read_table(lines, {}, notes, take);
      };
      io::cache_table(read, {}, output);
    }
  } catch (const FileError&) {
    return {};
  }
  return cache;
}

/// Takes any four words that could be a directory's entry for one.
std::string with_good_checksums(std::string cache) {
  if (cache.size() < io::cache::prefix_bytes + io::cache::trailer_bytes) return cache;
  const std::string_view bytes = cache;
  const auto word_at = [&](std::size_t at) {
    return io::read_little_endian<std::uint64_t>(bytes.substr(at, word))[0];
  };
  const auto set_checksum = [&](std::size_t at, std::string_view of, std::uint64_t seed) {
    std::string sum;
    io::append_little_endian<std::uint64_t>(sum, std::array{io::checksum(of, seed)});
    std::ranges::copy(sum, cache.data() + at);
  };
  const std::size_t end = cache.size() - io::cache::trailer_bytes;
  const std::size_t index = std::min<std::uint64_t>(word_at(end), end);
  for (std::size_t at = 0; at + io::cache::entry_bytes <= index; at += word) {
    const std::uint64_t offset = word_at(at), size = word_at(at + word),
                        kind = word_at(at + 2 * word);
    if (offset >= io::cache::prefix_bytes && offset <= at && size <= at - offset && kind < 8)
      set_checksum(at + 3 * word, bytes.substr(offset, size), kind);
  }
  set_checksum(end + word, bytes.substr(index, end - index), word_at(word));
  return cache;
}

}  // namespace
}  // namespace mercer::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  using namespace mercer::fuzz;
  const std::string cache = with_good_checksums(cache_of(as_text(bytes, size)));
  checked_training_set([&] { return mercer::parse_dataset(cache); }, 0);
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* bytes, std::size_t size,
                                               std::size_t room, unsigned /*seed*/) {
  using namespace mercer::fuzz;
  const std::string cache = cache_of(as_text(bytes, size));
  return LLVMFuzzerMutate(bytes, cache.empty() ? size : store(cache, {bytes, room}), room);
}

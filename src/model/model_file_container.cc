#include "model/model_file_container.h"

#include <fmt/core.h>
#include <mercer/errors.h>

#include <array>

#include "io/checksum.h"

namespace mercer::io {
namespace {

constexpr std::size_t word = sizeof(std::uint64_t);
constexpr std::size_t prefix_size = 4 * word;  // The magic, the version and the two sizes.

std::size_t whole_words(std::size_t bytes) { return (bytes + word - 1) / word * word; }

std::uint64_t word_at(std::string_view bytes, std::size_t offset) {
  return read_little_endian<std::uint64_t>(bytes.substr(offset, word))[0];
}

}  // namespace

void write_sections(std::string_view header, std::span<const std::string_view> arrays,
                    const std::function<void(std::string_view)>& sink) {
  constexpr std::size_t worth_a_write = std::size_t{1} << 20;
  const std::size_t header_size = whole_words(header.size());
  std::size_t file_size = prefix_size + header_size + word;
  for (const std::string_view array : arrays) file_size += whole_words(array.size());
  std::string pending(model_magic);
  append_little_endian<std::uint64_t>(
      pending, std::array<std::uint64_t, 3>{model_format_version, file_size, header_size});
  pending.append(header).resize(prefix_size + header_size, ' ');

  RunningChecksum sum;
  for (const std::string_view array : arrays) {
    for (std::size_t at = 0; at < array.size(); at += worth_a_write) {
      if (pending.append(array.substr(at, worth_a_write)).size() < worth_a_write) continue;
      sum.add(pending);
      sink(pending);
      pending.clear();
    }
    pending.append(whole_words(array.size()) - array.size(), '\0');
  }
  sum.add(pending);
  append_little_endian<std::uint64_t>(pending, std::array{sum.value()});
  sink(pending);
}

std::string pack_sections(const ModelSections& sections) {
  std::string bytes;
  write_sections(sections.header, {&sections.arrays, 1},
                 [&](std::string_view piece) { bytes += piece; });
  return bytes;
}

ModelSections unpack_sections(std::string_view bytes) {
  if (bytes.empty()) throw FileError("the file is empty, not a Mercer model");
  if (!model_magic.starts_with(bytes.substr(0, word)))
    throw FileError("this is not a Mercer model");
  if (bytes.size() < prefix_size + word) {
    throw FileError(fmt::format("the model is cut short: it has only {} bytes", bytes.size()));
  }
  const std::uint64_t version = word_at(bytes, word);
  const std::uint64_t file_size = word_at(bytes, 2 * word);
  const std::uint64_t header_size = word_at(bytes, 3 * word);
  if (file_size != bytes.size()) {
    throw FileError(fmt::format("the model is {}: it has {} bytes and should have {}",
                                file_size > bytes.size() ? "cut short" : "damaged", bytes.size(),
                                file_size));
  }
  // Every version keeps the size and the checksum where they are, so damage is never taken for age.
  const std::string_view content = bytes.substr(0, bytes.size() - word);
  if (checksum(content) != word_at(bytes, content.size())) {
    throw FileError("the model is damaged: its checksum does not match");
  }
  if (version > model_format_version) {
    throw FileError(fmt::format(
        "the model is in format {}, and this release reads up to {}; open it with a newer Mercer",
        version, model_format_version));
  }
  if (version == 0 || header_size > content.size() - prefix_size) {
    throw FileError("the model is damaged: its version or the size of its header is impossible");
  }
  return {content.substr(prefix_size, header_size), content.substr(prefix_size + header_size)};
}

}  // namespace mercer::io

#include "io/size_limit.h"

#include <fmt/core.h>
#include <mercer/errors.h>

#include <algorithm>
#include <utility>

#include "compute/resources.h"
#include "io/decompressor.h"
#include "io/posix_file.h"
#include "io/table.h"
#include "io/text.h"

namespace mercer::io {

void SizeLimit::set_file(const std::filesystem::path& path, Index size) {
  check(size);
  unmeasured_file_ = path;
  file_size_ = size;
}

void SizeLimit::keep_within_memory(double growth) {
  most_held_ = static_cast<Index>(static_cast<double>(usable_memory()) / growth);
  check(file_size_);
}

void SizeLimit::check(Index bytes) const {
  if (bytes > max_bytes_) refuse_size({.file = source_}, max_bytes_);
  if (bytes <= most_held_) return;
  Origin{.file = source_}.fail(fmt::format(
      "the rows would not fit in the {} MiB of memory that this process may use; pass --memory, "
      "which keeps them on disk",
      with_commas(usable_memory() >> 20)));
}

Chunks SizeLimit::read(Chunks stored) {
  const auto counted = [this, stored = std::move(stored)] {
    const std::string_view piece = stored();
    stored_ += std::ssize(piece);
    return piece;
  };
  return [this, decompressed = decompress(counted, source_)] {
    if (cancel_ != nullptr && cancel_->load()) throw Cancelled();
    const std::string_view piece = decompressed();
    decompressed_ += std::ssize(piece);
    check(decompressed_);
    if (!unmeasured_file_.empty() && may_outgrow_limit()) measure_file();
    return piece;
  };
}

/// Whether the file would, at its rate so far. A very high rate says little, since the decompressor
/// may already hold all of its input. It waits until a line that is too long has been refused.
bool SizeLimit::may_outgrow_limit() const {
  if (decompressed_ < max_line_bytes + max_line_bytes / 4) return false;
  const double rate = static_cast<double>(decompressed_) / static_cast<double>(stored_);
  return rate > 100 || rate * static_cast<double>(file_size_) >
                           static_cast<double>(std::min(max_bytes_, most_held_));
}

/// Decompresses the whole file and keeps nothing.
void SizeLimit::measure_file() {
  const PosixFile file(std::exchange(unmeasured_file_, {}));
  std::string buffer(std::size_t{1} << 16, '\0');
  SizeLimit trial(source_, max_bytes_, cancel_);
  trial.most_held_ = most_held_;
  const Chunks bytes =
      trial.read([&] { return std::string_view(buffer.data(), file.read(buffer)); });
  while (!bytes().empty()) {
  }
}

}  // namespace mercer::io

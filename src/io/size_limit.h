/// Refuses a file that holds too much data, before its rows have filled the memory.
#pragma once

#include <mercer/dataset.h>

#include <atomic>
#include <filesystem>
#include <limits>
#include <string>

#include "io/chunks.h"

namespace mercer::io {

class SizeLimit {
 public:
  /// For a stream, whose size shows only as it is read. `source` is printable.
  SizeLimit(std::string source, Index max_bytes, const std::atomic<bool>* cancel = nullptr)
      : source_(std::move(source)), max_bytes_(max_bytes), cancel_(cancel) {}

  /// Says that the stream is the regular file at `path`, which can be measured ahead.
  void set_file(const std::filesystem::path& path, Index size);

  /// Says that each byte will take `growth` bytes of memory, of which there is only so much.
  void keep_within_memory(double growth);

  /// `stored`, decompressed. It throws FileError past the limit and Cancelled on request, and must
  /// not outlive this object.
  [[nodiscard]] Chunks read(Chunks stored);

  /// Throws FileError if data of that size is too much.
  void check(Index bytes) const;

  [[nodiscard]] const std::string& source() const { return source_; }

 private:
  [[nodiscard]] bool may_outgrow_limit() const;
  void measure_file();

  std::string source_;
  Index max_bytes_;
  Index most_held_ = std::numeric_limits<Index>::max();
  const std::atomic<bool>* cancel_;
  std::filesystem::path unmeasured_file_;
  Index file_size_ = 0;
  Index stored_ = 0, decompressed_ = 0;  // The bytes so far.
};

}  // namespace mercer::io

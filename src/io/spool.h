/// Bytes that are written once, in order, and then read at will. There may be more than fit in
/// memory.
#pragma once

#include <optional>
#include <vector>

#include "io/held_bytes.h"

namespace mercer::io {

/// The most that a reader may hold of any one thing under a memory limit, which is the fit's.
[[nodiscard]] Index allowance(std::optional<Index> memory_bytes);

class Spool {
 public:
  /// Beyond `most_in_memory` bytes, they all go to a nameless file in the scratch folder.
  explicit Spool(Index most_in_memory) : most_in_memory_(most_in_memory) {}

  void expect(Index bytes);
  /// Throws FileError.
  void append(std::string_view bytes);
  template <class T>
  void append_values(std::span<const T> values) {
    append({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
  }

  [[nodiscard]] HeldBytes finish() &&;
  /// The file that holds the bytes, once there are more than `most_in_memory`.
  [[nodiscard]] const PosixFile& file() const { return *file_; }

 private:
  void write_out(std::string_view bytes);

  Index most_in_memory_;
  std::vector<char> held_;
  std::unique_ptr<PosixFile> file_;
};

}  // namespace mercer::io

/// A file that keeps a Custom kernel's entries, so that none is ever paid for twice.
#pragma once

#include <filesystem>
#include <memory>

namespace mercer {

/// Entries go by the content of their two rows, and are written as each call returns. A stored one
/// costs no budget. Threads and processes may share a file, and a kill loses only the call in hand.
///
/// One object serves one kernel. Before it uses what another object wrote, it asks the kernel for
/// up to three of those entries again, and throws std::invalid_argument if they differ.
class EntryStore {
 public:
  /// Opens the file, or makes it. `verifies` is false for a kernel whose values are noisy. Throws
  /// FileError, and then leaves the file as it was.
  explicit EntryStore(const std::filesystem::path& path, bool verifies = true);
  EntryStore(const EntryStore&) = delete;
  EntryStore& operator=(const EntryStore&) = delete;
  ~EntryStore();

  class Entries;  ///< For the library's own use.
  [[nodiscard]] Entries& entries() const { return *entries_; }

 private:
  std::unique_ptr<Entries> entries_;
};

}  // namespace mercer

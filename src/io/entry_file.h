/// The file of an EntryStore: records that are only ever added, under a lock that processes share.
///
/// It is 64-bit words in the machine's order. The first marks the format. A record has its lineage,
/// its counts of rows and columns, a checksum of its body and one of these four. Its body has the
/// rows' keys, the columns' keys, and the values row by row. With no columns they are the rows'
/// diagonal.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <vector>

#include "io/held_bytes.h"

namespace mercer::io {

struct EntryRecord {
  std::uint64_t lineage;  ///< The same for records that are known to be of one kernel.
  std::span<const std::uint64_t> rows;
  std::span<const std::uint64_t> columns;
  std::span<const double> values;
};

/// Everything throws FileError.
class EntryFile {
 public:
  explicit EntryFile(const std::filesystem::path& path);
  [[nodiscard]] const std::string& name() const { return file_.name(); }

  /// Those that anyone has added since the last call, but for any whose body is damaged. They are
  /// mapped for as long as this object lasts.
  [[nodiscard]] std::vector<EntryRecord> read_new();
  void add(const EntryRecord& record);

 private:
  /// Returns the size of the file, which is more than `end_` if a writer was killed.
  Index scan();

  PosixFile file_;
  std::vector<HeldBytes>
      mappings_;  ///< The last reaches beyond the end, for the file to grow into.
  Index end_ = 0;
  std::vector<EntryRecord> unread_;
};

}  // namespace mercer::io

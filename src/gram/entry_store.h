/// What an EntryStore knows: which of its file's records are of this kernel, and where an entry is.
#pragma once

#include <mercer/entry_store.h>

#include <map>
#include <mutex>
#include <unordered_map>
#include <unordered_set>

#include "gram/memo.h"
#include "io/entry_file.h"

namespace mercer {

class EntryStore::Entries {
 public:
  using Keys = std::span<const std::uint64_t>;

  Entries(const std::filesystem::path& path, bool verifies);

  /// Hold this around any of the calls below.
  [[nodiscard]] std::unique_lock<std::mutex> lock() { return std::unique_lock(mutex_); }

  /// Takes in what is new. Records of another lineage count only once an entry of theirs between
  /// two of these rows has been confirmed by `entry`, which computes that of two places afresh.
  void meet(Keys rows, const std::function<double(Index, Index)>& entry);
  /// As Memo::fetch. `compute` gets places among the rows and then the columns, so its two sides
  /// may be either way round. It should `add` what it computes.
  void fetch(Keys rows, Keys columns, RowPointers<double> out, const Memo::Compute& compute);
  [[nodiscard]] std::optional<double> diagonal(std::uint64_t key) const;
  /// With no columns, the values are the rows' diagonal.
  void add(Keys rows, Keys columns, std::span<const double> values);

 private:
  /// A lineage that has not been confirmed.
  struct Stranger {
    std::vector<io::EntryRecord> records;
    std::unordered_set<std::uint64_t> keys;
  };

  void take_in_new();
  void admit(const io::EntryRecord& record);
  [[nodiscard]] std::vector<Index> ids_of(Keys keys);
  [[nodiscard]] bool confirms(const Stranger& stranger, Keys rows,
                              const std::function<double(Index, Index)>& entry) const;

  std::mutex mutex_;
  io::EntryFile file_;
  bool verifies_;
  std::uint64_t lineage_;  ///< Under which it writes.
  std::unordered_set<std::uint64_t> confirmed_{lineage_};
  std::map<std::uint64_t, Stranger> strangers_;
  std::unordered_map<std::uint64_t, Index> ids_;
  std::unordered_map<std::uint64_t, double> diagonal_;
  Memo index_;
};

}  // namespace mercer

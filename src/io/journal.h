/// A checkpoint: a file of records that a fit adds to as it goes (docs/reference/formats.md).
///
/// A fit that goes on runs from its beginning, and each solve looks for its own record, under a key
/// made from its problem. A record is added in one write and has a checksum, so a kill leaves at
/// worst a torn end, which is dropped.
#pragma once

#include <mercer/options.h>

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace mercer {

inline constexpr std::string_view journal_magic = "MERCERCP";

/// A hash of some bytes, which goes on from `seed`.
[[nodiscard]] std::uint64_t hash_bytes(std::span<const std::byte> bytes, std::uint64_t seed);

/// Copies share the file, and are safe to use from several threads at once.
class Journal {
 public:
  /// One that keeps nothing.
  Journal() = default;
  /// Opens or makes the file. Throws FileError if it is no checkpoint, is in use, or has another
  /// `fingerprint`, and then leaves it as it was.
  Journal(const Checkpoint& checkpoint, std::uint64_t fingerprint);

  explicit operator bool() const { return file_ != nullptr; }
  /// The same file, with keys of its own for whatever has these values.
  template <class Values>
  [[nodiscard]] Journal within(const Values& values) const {
    Journal inner = *this;
    if (file_) inner.scope_ = hash_bytes(std::as_bytes(std::span(values)), scope_);
    return inner;
  }

  /// The last record that an earlier run left under that key, or nothing.
  [[nodiscard]] std::string find(Index key) const;
  /// Fills `values` if that record is as long. Returns whether it was.
  bool read(Index key, std::span<double> values) const;
  /// A failure to write ends the keeping, and not the fit.
  void put(Index key, std::span<const std::byte> bytes) const;
  void put(Index key, std::span<const double> values) const { put(key, std::as_bytes(values)); }

  [[nodiscard]] Index records_used() const;
  [[nodiscard]] std::optional<std::string> failure() const;

  /// Tells a solve when its next record is due.
  class Timer {
   public:
    explicit Timer(const Journal& journal);
    /// Whether that share of the interval has passed. If so, it starts again.
    [[nodiscard]] bool rings(double share = 1);

   private:
    double interval_;
    std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
  };

 private:
  class File;
  [[nodiscard]] std::uint64_t name_of(Index key) const;

  std::shared_ptr<File> file_;
  std::uint64_t scope_ = 0;
};

}  // namespace mercer

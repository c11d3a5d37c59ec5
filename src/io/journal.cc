#include "io/journal.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <mercer/errors.h>
#include <sys/file.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <limits>
#include <map>
#include <mutex>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "io/audience.h"
#include "io/posix_file.h"

namespace mercer {
namespace {

constexpr std::uint64_t journal_format = 1;

/// The file's is the magic, the format and the fingerprint. A record's is its name, its length, and
/// the hash of its bytes from that name.
using Heading = std::array<std::uint64_t, 3>;

template <class Values>
std::string_view text_of(const Values& values) {
  const auto bytes = std::as_bytes(std::span(values));
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace

std::uint64_t hash_bytes(std::span<const std::byte> bytes, std::uint64_t seed) {
  return XXH64(bytes.data(), bytes.size(), seed);
}

class Journal::File {
 public:
  File(const Checkpoint& checkpoint, std::uint64_t fingerprint)
      : interval(checkpoint.seconds),
        path_(checkpoint.path),
        heading_{0, journal_format, fingerprint} {
    std::memcpy(heading_.data(), journal_magic.data(), journal_magic.size());
    file_ = open_locked(path_, 0, audience_.creation_mode());
    const Index size = file_->size().value_or(-1);
    if (size != 0) check_heading(size < 0 ? "" : read_at(0, sizeof heading_));
    audience_.restrict(*file_);
    if (size == 0) {
      file_->write(text_of(heading_));
      return;
    }
    for (Heading record{}; size - end_ >= Index{sizeof record}; note(record)) {
      read_at(end_, sizeof record).copy(reinterpret_cast<char*>(record.data()), sizeof record);
      if (record[1] > static_cast<std::uint64_t>(size - end_) - sizeof record) break;
      const std::string bytes = read_at(end_ + Index{sizeof record}, static_cast<Index>(record[1]));
      if (hash_bytes(std::as_bytes(std::span(bytes)), record[0]) != record[2]) break;
    }
    for (auto& [name, place] : places_) place.is_earlier = true;
    if (::ftruncate(file_->descriptor(), end_) != 0) io::throw_system_error("write", path_);
  }

  std::string find(std::uint64_t name) {
    const std::lock_guard lock(mutex);
    const auto found = places_.find(name);
    if (found == places_.end() || !found->second.is_earlier) return {};
    ++used;
    return read_at(found->second.start, found->second.length).substr(sizeof(Heading));
  }

  void put(std::uint64_t name, std::span<const std::byte> bytes) {
    const Heading record{name, bytes.size(), hash_bytes(bytes, name)};
    const std::lock_guard lock(mutex);
    if (failure) return;
    try {
      file_->write(std::string(text_of(record)).append(text_of(bytes)));
      note(record);
      if (end_ > 3 * live_ + (1 << 20)) compact();
      // A kill loses nothing that has been written. This is for a machine that goes down.
      const auto now = std::chrono::steady_clock::now();
      if (std::chrono::duration<double>(now - synced_).count() < std::max(interval, 1.0)) return;
      ::fsync(file_->descriptor());
      synced_ = now;
    } catch (const FileError& error) {
      failure = error.what();
    }
  }

  const double interval;
  std::mutex mutex;  ///< Guards all the rest.
  Index used = 0;
  std::optional<std::string> failure;

 private:
  struct Place {
    Index start = 0;
    Index length = 0;  ///< With its heading.
    bool is_earlier = false;
  };

  static std::unique_ptr<io::PosixFile> open_locked(const std::string& path, int flags,
                                                    mode_t mode) {
    auto file = std::make_unique<io::PosixFile>(
        ::open(path.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC | flags, mode), path, "write");
    // Some shared file systems have no locks.
    if (::flock(file->descriptor(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      throw FileError(fmt::format("{}: another fit is using this checkpoint", path));
    }
    return file;
  }

  void check_heading(const std::string& bytes) const {
    Heading found{};
    bytes.copy(reinterpret_cast<char*>(found.data()), sizeof found);
    const char* trouble =
        bytes.size() < sizeof found || found[0] != heading_[0] ? "this is not a checkpoint"
        : found[1] != heading_[1] ? "this checkpoint is from a newer version of Mercer"
        : found[2] != heading_[2] ? "this checkpoint was made with other data, settings or ranks"
                                  : nullptr;
    if (trouble != nullptr)
      throw FileError(fmt::format("{}: {}; remove it, or name another file", path_, trouble));
  }

  [[nodiscard]] std::string read_at(Index start, Index length) const {
    std::string bytes(length, 0);
    if (::lseek(file_->descriptor(), start, SEEK_SET) < 0) io::throw_system_error("read", path_);
    bytes.resize(file_->read(bytes));
    return bytes;
  }

  /// Of the record at the end.
  void note(const Heading& record) {
    Place& place = places_[record[0]];
    live_ -= place.length;
    place = {end_, static_cast<Index>(sizeof record + record[1])};
    live_ += place.length;
    end_ += place.length;
  }

  /// Replaces the file by one with only the last record of each name.
  void compact() {
    const std::string temporary = path_ + ".compacting";
    auto fresh = open_locked(temporary, O_TRUNC, 0600);
    audience_.restrict(*fresh, file_->status());
    try {
      fresh->write(text_of(heading_));
      for (const auto& [name, place] : places_) fresh->write(read_at(place.start, place.length));
      if (::fsync(fresh->descriptor()) != 0 || ::rename(temporary.c_str(), path_.c_str()) != 0) {
        io::throw_system_error("write", path_);
      }
    } catch (const FileError&) {
      ::unlink(temporary.c_str());
      throw;
    }
    file_ = std::move(fresh);
    end_ = sizeof heading_;
    for (auto& [name, place] : places_) end_ += (place.start = end_, place.length);
  }

  io::Audience audience_ = io::Audience::of_process();
  std::string path_;
  Heading heading_;
  std::unique_ptr<io::PosixFile> file_;
  std::map<std::uint64_t, Place> places_;
  Index end_ = sizeof heading_;
  Index live_ = 0;
  std::chrono::steady_clock::time_point synced_ = std::chrono::steady_clock::now();
};

Journal::Journal(const Checkpoint& checkpoint, std::uint64_t fingerprint)
    : file_(std::make_shared<File>(checkpoint, fingerprint)) {}

std::uint64_t Journal::name_of(Index key) const { return within(std::array{key}).scope_; }

std::string Journal::find(Index key) const { return file_ ? file_->find(name_of(key)) : ""; }

bool Journal::read(Index key, std::span<double> values) const {
  const std::string bytes = find(key);
  if (bytes.empty() || bytes.size() != values.size_bytes()) return false;
  std::memcpy(values.data(), bytes.data(), bytes.size());
  return true;
}

void Journal::put(Index key, std::span<const std::byte> bytes) const {
  if (file_) file_->put(name_of(key), bytes);
}

Index Journal::records_used() const {
  if (!file_) return 0;
  const std::lock_guard lock(file_->mutex);
  return file_->used;
}

std::optional<std::string> Journal::failure() const {
  if (!file_) return std::nullopt;
  const std::lock_guard lock(file_->mutex);
  return file_->failure;
}

Journal::Timer::Timer(const Journal& journal)
    : interval_(journal ? journal.file_->interval : std::numeric_limits<double>::infinity()) {}

bool Journal::Timer::rings(double share) {
  const auto now = std::chrono::steady_clock::now();
  if (std::chrono::duration<double>(now - last_).count() < share * interval_) return false;
  last_ = now;
  return true;
}

std::string checkpoint_path(const Checkpoint& checkpoint, Index rank) {
  return rank == 0 ? checkpoint.path : fmt::format("{}.{}", checkpoint.path, rank);
}

}  // namespace mercer

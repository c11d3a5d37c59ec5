#include "io/atomic_write.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <optional>
#include <random>

namespace mercer::io {
namespace {

namespace fs = std::filesystem;

/// The mode of what is at `path` now, if anything is. Throws unless it may be written.
std::optional<mode_t> writable_mode(const fs::path& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) {
    if (errno == ENOENT && path.has_filename()) return {};
  } else if (S_ISDIR(status.st_mode)) {
    errno = EISDIR;
  } else if (::access(path.c_str(), W_OK) == 0) {
    return status.st_mode;
  }
  throw_system_error("write", path.native());
}

/// Where `path` leads, even if nothing is there yet. stat has already refused a loop.
fs::path follow_links(fs::path path) {
  while (true) {
    std::error_code not_a_link;
    const fs::path target = fs::read_symlink(path, not_a_link);
    if (not_a_link) return path;
    path = path.parent_path() / target;
  }
}

fs::path temporary_beside(const fs::path& path) {
  std::random_device random;
  return path.parent_path() / fmt::format(".mercer-{:08x}{:08x}.tmp", random(), random());
}

constexpr const char* open_files = "/proc/self/fd";

/// A new file in the folder of `path`. It gets a `name` only where the system or the disk has no
/// nameless files, or could not name one later.
int open_beside(const fs::path& path, fs::path& name) {
#ifdef O_TMPFILE
  if (::access(open_files, X_OK) == 0) {
    const int file =
        ::open((path.parent_path() / ".").c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
    if (file >= 0) return file;
  }
#endif
  name = temporary_beside(path);
  return ::open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
}

}  // namespace

AtomicFile::AtomicFile(const fs::path& path) {
  const std::optional<mode_t> mode = writable_mode(path);
  int descriptor = -1;
  if (mode && !S_ISREG(*mode)) {
    descriptor = ::open(path.c_str(), O_WRONLY | O_CLOEXEC);
  } else {
    destination_ = follow_links(path);
    descriptor = open_beside(destination_, temporary_);
  }
  file_ = std::make_unique<PosixFile>(descriptor, path.string(), "write");
  if (mode && S_ISREG(*mode)) ::fchmod(descriptor, *mode & 0777);  // Not every disk has modes.
}

AtomicFile::~AtomicFile() {
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
}

void AtomicFile::commit() {
  if (destination_.empty()) return;
  const auto check = [this](int status) {
    if (status != 0) throw_system_error("write", file_->name());
  };
  check(::fsync(file_->descriptor()));
  if (temporary_.empty()) {  // A link cannot replace a file, as a rename can.
    const std::string self = fmt::format("{}/{}", open_files, file_->descriptor());
    temporary_ = temporary_beside(destination_);
    check(::linkat(AT_FDCWD, self.c_str(), AT_FDCWD, temporary_.c_str(), AT_SYMLINK_FOLLOW));
  }
  check(::rename(temporary_.c_str(), destination_.c_str()));
  temporary_.clear();
  // This makes the rename outlast a power cut. The old file is gone, so a failure is not reported.
  const int folder = ::open((destination_.parent_path() / ".").c_str(), O_RDONLY | O_CLOEXEC);
  if (folder >= 0) {
    ::fsync(folder);
    ::close(folder);
  }
}

void write_atomically(const fs::path& path, std::string_view bytes) {
  AtomicFile file(path);
  file.write(bytes);
  file.commit();
}

void check_writable(const fs::path& path) {
  const std::optional<mode_t> mode = writable_mode(path);
  if (mode && !S_ISREG(*mode)) return;
  fs::path name;
  const PosixFile trial(open_beside(follow_links(path), name), path.string(), "write");
  if (!name.empty()) ::unlink(name.c_str());
}

}  // namespace mercer::io

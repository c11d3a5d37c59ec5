// Replacing a file so that a failure at any moment leaves the old one whole.
#include <fcntl.h>
#include <fmt/core.h>
#include <mercer/errors.h>
#include <mercer/files.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <optional>
#include <random>

#include "io/audience.h"
#include "io/posix_file.h"
#include "io/text.h"

namespace mercer::io {
namespace {

namespace fs = std::filesystem;

/// Mercer reads these formats, so a user may well expect it to write them.
void refuse_arrow_name(const fs::path& path) {
  const std::string ending = ascii_lowercase(path.extension().native());
  for (const char* known : {".parquet", ".parq", ".pq", ".arrow", ".arrows", ".feather", ".ipc"}) {
    if (ending != known) continue;
    throw FileError(
        fmt::format("cannot write {}: Mercer does not write Parquet or Arrow files; choose another "
                    "name, such as predictions.csv",
                    printable(path.native())));
  }
}

/// The status of what is at `path` now, if anything is. Throws unless it may be written.
std::optional<FileStatus> writable_status(const fs::path& path) {
  FileStatus status{};
  if (::stat(path.c_str(), &status) != 0) {
    if (errno == ENOENT && path.has_filename()) return {};
  } else if (S_ISDIR(status.st_mode)) {
    errno = EISDIR;
  } else if (::access(path.c_str(), W_OK) == 0) {
    return status;
  }
  throw_system_error("write", path.native());
}

/// /dev/fd, or some process's folder of descriptors in /proc, if `path` is in one.
std::optional<fs::path> descriptor_folder(const fs::path& path) {
  std::error_code absent;
  fs::path folder = fs::canonical(path.parent_path() / ".", absent);
  const bool is_in_proc = folder.native().starts_with("/proc/") && folder.filename() == "fd";
  return is_in_proc || folder == "/dev/fd" ? std::optional(std::move(folder)) : std::nullopt;
}

/// Where `path` leads, even if nothing is there yet. A descriptor ends the trail.
fs::path follow_links(fs::path path) {
  constexpr int most_links = 40;  // Linux's limit. Beyond it, stat reports a loop.
  for (int k = 0; k < most_links && !descriptor_folder(path); ++k) {
    std::error_code not_a_link;
    const fs::path target = fs::read_symlink(path, not_a_link);
    if (not_a_link) break;
    path = path.parent_path() / target;
  }
  return path;
}

/// Opening one of this process's descriptors by name would start at another place in its file, so
/// it is duplicated. Another process's is appended to. Returns −1 and sets errno on a failure.
int open_descriptor(const fs::path& path) {
  std::error_code no_proc;
  const fs::path folder = descriptor_folder(path).value_or("");
  const std::string own = fs::canonical("/proc/self", no_proc).native() + "/";
  if (folder != "/dev/fd" && !folder.native().starts_with(own)) {
    return ::open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  }
  const std::string name = path.filename();
  int number = -1;
  std::from_chars(name.data(), name.data() + name.size(), number);
  const int flags = name == std::to_string(number) ? ::fcntl(number, F_GETFL) : -1;
  if (flags >= 0 && (flags & O_ACCMODE) != O_RDONLY) return ::fcntl(number, F_DUPFD_CLOEXEC, 0);
  errno = EBADF;
  return -1;
}

fs::path temporary_beside(const fs::path& path) {
  std::random_device random;
  return path.parent_path() / fmt::format(".mercer-{:08x}{:08x}.tmp", random(), random());
}

constexpr const char* open_files = "/proc/self/fd";

/// A new file in the folder of `path`. It gets a `name` only where the system or the disk has no
/// nameless files, or could not name one later.
int open_beside(const fs::path& path, mode_t mode, fs::path& name) {
#ifdef O_TMPFILE
  if (::access(open_files, X_OK) == 0) {
    const int file =
        ::open((path.parent_path() / ".").c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, mode);
    if (file >= 0) return file;
  }
#endif
  name = temporary_beside(path);
  return ::open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
}

}  // namespace

AtomicFile::AtomicFile(const fs::path& path, const fs::path& source) {
  refuse_arrow_name(path);
  const Audience audience = Audience::of_process().within(source);
  const auto take = [&](int descriptor) {
    file_ = std::make_unique<PosixFile>(descriptor, path.string(), "write");
  };
  if (names_descriptor(path)) {
    take(open_descriptor(follow_links(path)));
    return;
  }
  const std::optional<FileStatus> old = writable_status(path);
  if (old && !S_ISREG(old->st_mode)) {
    take(::open(path.c_str(), O_WRONLY | O_CLOEXEC));
    return;
  }
  destination_ = follow_links(path);
  take(open_beside(destination_, old ? 0600 : audience.creation_mode(), temporary_));
  audience.restrict(*file_, old);
}

AtomicFile::~AtomicFile() {
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
}

void AtomicFile::write(std::string_view bytes) const { file_->write(bytes); }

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

bool names_descriptor(const fs::path& path) {
  return descriptor_folder(follow_links(path)).has_value();
}

void check_writable(const fs::path& path) {
  std::error_code absent;
  // A pipe's reader would take the closing of a trial for the end.
  if (!names_descriptor(path) && fs::is_other(path, absent)) {
    writable_status(path);
  } else {
    const AtomicFile trial(path);
  }
}

}  // namespace mercer::io

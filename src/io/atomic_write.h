/// Replacing a file so that a failure at any moment leaves the old one whole.
#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

#include "io/audience.h"
#include "io/posix_file.h"

namespace mercer::io {

/// A temporary file beside `path`, which takes its place when it is committed. Where the system
/// allows, it has no name until then, so even a killed process leaves nothing. A symbolic link is
/// followed. The owner is kept, and the permissions as far as `audience` allows. A device, a pipe
/// or a descriptor is written directly. Throws FileError.
class AtomicFile {
 public:
  explicit AtomicFile(const std::filesystem::path& path,
                      const Audience& audience = Audience::of_process());
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void write(std::string_view bytes) const { file_->write(bytes); }
  /// Flushes it to the disk and renames it.
  void commit();

 private:
  std::filesystem::path destination_;  ///< Empty for what is written directly.
  std::filesystem::path temporary_;    ///< Empty while there is no such name.
  std::unique_ptr<PosixFile> file_;
};

void write_atomically(const std::filesystem::path& path, std::string_view bytes);

/// Whether `path` is an open descriptor, such as /dev/stdout or /dev/fd/3, or a link to one.
[[nodiscard]] bool names_descriptor(const std::filesystem::path& path);

/// Throws the FileError that write_atomically would, short of a full disk, and changes nothing.
void check_writable(const std::filesystem::path& path);

}  // namespace mercer::io

/// Writing results as the command does: whole or not at all, as private as the data that they came
/// from, and never over a file of another kind.
#pragma once

#include <mercer/matrix.h>

#include <filesystem>
#include <memory>
#include <optional>
#include <string_view>

namespace mercer::io {

class PosixFile;
class Spool;

/// A model is Mercer's or LIBSVM's.
enum class FileKind { other, model, cache, checkpoint };

/// By its first bytes. What is absent, unreadable or not a regular file is `other`.
[[nodiscard]] FileKind file_kind(const std::filesystem::path& path);

/// The text file of the cache at `path`. Nothing if that is no sound cache, or its text is gone.
[[nodiscard]] std::optional<std::filesystem::path> find_cache_source(
    const std::filesystem::path& path);

/// Whether `path` is an open descriptor, such as /dev/stdout or /dev/fd/3, or a link to one.
[[nodiscard]] bool names_descriptor(const std::filesystem::path& path);

/// A temporary file beside `path`, which takes its place when it is committed. Where the system
/// allows, it has no name until then, so even a killed process leaves nothing. A symbolic link is
/// followed, and the owner and the permissions are kept. A device, a pipe or a descriptor is
/// written directly. Throws FileError.
class AtomicFile {
 public:
  /// Nobody who may not read `source`, if that is a regular file, may open it.
  explicit AtomicFile(const std::filesystem::path& path, const std::filesystem::path& source = {});
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void write(std::string_view bytes) const;
  /// Flushes it to the disk and renames it.
  void commit();

 private:
  std::filesystem::path destination_;  ///< Empty for what is written directly.
  std::filesystem::path temporary_;    ///< Empty while there is no such name.
  std::unique_ptr<PosixFile> file_;
};

void write_atomically(const std::filesystem::path& path, std::string_view bytes);
/// Throws the FileError that `write_atomically` would, short of a full disk, and changes nothing.
void check_writable(const std::filesystem::path& path);

/// Makes `source` a source of every file that the library writes from now on, as in AtomicFile.
/// Like the umask, it holds for the whole process, so call it before starting any thread.
void keep_files_as_private_as(const std::filesystem::path& source);

/// Text that is to be shown only once it is whole. Under a memory limit, a long one waits in a
/// nameless file (large_data.h). Throws FileError.
class HeldText {
 public:
  explicit HeldText(std::optional<Index> memory_bytes);
  HeldText(const HeldText&) = delete;
  HeldText& operator=(const HeldText&) = delete;
  ~HeldText();

  void append(std::string_view text);
  /// All of it, for as long as this lasts. Call it once, after the last `append`.
  [[nodiscard]] std::string_view finish();

 private:
  std::unique_ptr<Spool> spool_;
  std::shared_ptr<const void> owner_;
};

}  // namespace mercer::io

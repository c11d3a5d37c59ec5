/// An open file descriptor whose failures are FileErrors that name the file and the cause.
#pragma once

#include <mercer/matrix.h>
#include <sys/stat.h>

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace mercer::io {

using FileStatus = struct stat;

/// Throws "cannot <action> <name>: <the system's words for errno>".
[[noreturn]] void throw_system_error(std::string_view action, std::string_view name);

class PosixFile {
 public:
  /// Takes over `descriptor`. A negative one, from a call that failed, throws.
  PosixFile(int descriptor, std::string name, std::string_view action);
  explicit PosixFile(const std::filesystem::path& path);  ///< Opens it for reading.
  PosixFile(const PosixFile&) = delete;
  PosixFile& operator=(const PosixFile&) = delete;
  ~PosixFile();

  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::optional<FileStatus> status() const;
  [[nodiscard]] std::optional<Index> size() const;  ///< Of a regular file.

  /// Fills `buffer`, or as much of it as the file has left, and returns the count.
  [[nodiscard]] std::size_t read(std::span<char> buffer) const;
  void write(std::string_view bytes) const;

 private:
  int descriptor_;
  std::string name_;
};

}  // namespace mercer::io

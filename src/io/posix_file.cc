#include "io/posix_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <mercer/errors.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "io/text.h"

namespace mercer::io {
namespace {

constexpr std::size_t largest_transfer = std::size_t{1} << 30;  // macOS refuses 2 GiB.

}  // namespace

void throw_system_error(std::string_view action, std::string_view name) {
  const std::string cause = std::generic_category().message(errno);
  throw FileError(fmt::format("cannot {} {}: {}", action, printable(name), cause));
}

PosixFile::PosixFile(int descriptor, std::string name, std::string_view action)
    : descriptor_(descriptor), name_(std::move(name)) {
  if (descriptor_ < 0) throw_system_error(action, name_);
}

PosixFile::PosixFile(const std::filesystem::path& path)
    : PosixFile(::open(path.c_str(), O_RDONLY | O_CLOEXEC), path.string(), "open") {}

PosixFile::~PosixFile() { ::close(descriptor_); }

std::optional<FileStatus> PosixFile::status() const {
  FileStatus found{};
  if (::fstat(descriptor_, &found) != 0) return {};
  return found;
}

std::optional<Index> PosixFile::size() const {
  const std::optional<FileStatus> found = status();
  if (!found || !S_ISREG(found->st_mode)) return {};
  return found->st_size;
}

std::size_t PosixFile::read(std::span<char> buffer) const {
  std::size_t filled = 0;
  while (filled < buffer.size()) {
    const ssize_t count = ::read(descriptor_, buffer.data() + filled,
                                 std::min(buffer.size() - filled, largest_transfer));
    if (count == 0) break;
    if (count < 0 && errno != EINTR) throw_system_error("read", name_);
    filled += std::max<ssize_t>(count, 0);
  }
  return filled;
}

void PosixFile::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count =
        ::write(descriptor_, bytes.data(), std::min(bytes.size(), largest_transfer));
    if (count < 0 && errno != EINTR) throw_system_error("write", name_);
    bytes.remove_prefix(std::max<ssize_t>(count, 0));
  }
}

}  // namespace mercer::io

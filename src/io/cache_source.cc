#include "io/cache_source.h"

#include <unistd.h>

#include <chrono>

#include "io/checksum.h"
#include "io/posix_file.h"

namespace mercer::io {
namespace {

std::filesystem::path folder_of(const std::filesystem::path& file) {
  std::error_code unknown;
  return weakly_canonical(absolute(file), unknown).parent_path();
}

std::uint64_t time_of(const std::filesystem::path& file) {
  std::error_code unknown;
  const auto time = std::chrono::file_clock::to_sys(last_write_time(file, unknown));
  return std::chrono::nanoseconds(time.time_since_epoch()).count();
}

std::uint64_t checksum_of(const std::filesystem::path& path) {
  const PosixFile file(path);
  RunningChecksum sum;
  std::string buffer(std::size_t{1} << 16, '\0');
  while (const std::size_t size = file.read(buffer)) sum.add({buffer.data(), size});
  return sum.value();
}

}  // namespace

CacheSource CacheSource::of(const std::filesystem::path& text, const std::filesystem::path& cache) {
  std::error_code unknown;
  return {proximate(text, folder_of(cache), unknown).string(), file_size(text, unknown),
          time_of(text)};
}

std::optional<std::filesystem::path> CacheSource::find(const std::filesystem::path& cache) const {
  std::error_code absent;
  const std::filesystem::path text = (folder_of(cache) / path).lexically_normal();
  return is_regular_file(text, absent) ? std::optional(text) : std::nullopt;
}

bool CacheSource::has_changed(const std::filesystem::path& cache) const {
  const std::optional<std::filesystem::path> text = find(cache);
  if (!text) return false;
  if (!checksum) return time_of(*text) > time_of(cache);
  std::error_code unknown;
  if (file_size(*text, unknown) != size) return true;
  return time_of(*text) != modified &&
         (::access(text->c_str(), R_OK) != 0 || checksum_of(*text) != checksum);
}

}  // namespace mercer::io

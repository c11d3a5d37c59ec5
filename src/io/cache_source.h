/// The text file that a cache was made from, and whether it is still the same.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

namespace mercer::io {

struct CacheSource {
  std::string path{};  ///< From the cache's folder, so that both can move. Empty for a pipe.
  std::uint64_t size = 0;
  std::uint64_t modified = 0;               ///< Nanoseconds since 1970.
  std::optional<std::uint64_t> checksum{};  ///< Of its bytes as stored. Format 1 has only the path.

  /// All but the checksum.
  [[nodiscard]] static CacheSource of(const std::filesystem::path& text,
                                      const std::filesystem::path& cache);

  /// Where it is for the cache at that path, if it is still there.
  [[nodiscard]] std::optional<std::filesystem::path> find(const std::filesystem::path& cache) const;
  /// It reads the file only if that has the old size and a new time.
  [[nodiscard]] bool has_changed(const std::filesystem::path& cache) const;
};

}  // namespace mercer::io

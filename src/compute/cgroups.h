/// The limits that Linux's control groups put on this process, as containers, Slurm and systemd do.
#pragma once

#include <mercer/matrix.h>

#include <filesystem>
#include <limits>

namespace mercer {

struct CgroupLimits {
  static constexpr Index none = std::numeric_limits<Index>::max();

  Index memory_bytes = none;
  Index cores = none;  ///< The quota of CPU time, rounded up.
};

/// The tightest over the process's own groups and their ancestors, in versions 1 and 2. `root` is
/// the folder that holds proc and sys. A file that cannot be read sets no limit.
[[nodiscard]] CgroupLimits read_cgroup_limits(const std::filesystem::path& root = "/");

}  // namespace mercer

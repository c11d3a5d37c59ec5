#include "compute/resources.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "compute/cgroups.h"

namespace mercer {
namespace {

const CgroupLimits& own_cgroup_limits() {
  static const CgroupLimits limits = read_cgroup_limits();
  return limits;
}

}  // namespace

Index usable_memory() {
  static const Index physical = Index{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
  auto bytes = static_cast<rlim_t>(std::min(physical, own_cgroup_limits().memory_bytes));
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) == 0) bytes = std::min(bytes, limit.rlim_cur);
  }
  return static_cast<Index>(bytes);
}

Index default_thread_limit() {
  static const Index limit = [] {
    const char* setting = std::getenv("OMP_NUM_THREADS");  // NOLINT(concurrency-mt-unsafe)
    // It may be a list, whose first number is for the outermost loops.
    const Index asked = setting == nullptr ? 0 : std::strtoll(setting, nullptr, 10);
    return asked > 0 ? std::min(asked, own_cgroup_limits().cores) : own_cgroup_limits().cores;
  }();
  return limit;
}

}  // namespace mercer

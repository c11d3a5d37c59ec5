#include "compute/resources.h"

#include <gtest/gtest.h>
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <fstream>

#include "compute/cgroups.h"
#include "compute/parallel.h"

namespace mercer {
namespace {

/// A folder that stands for the root of the file system.
class Cgroups : public ::testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove_all(root); }

  void put(const std::string& name, const std::string& text) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text << '\n';
  }

  const std::filesystem::path root =
      std::filesystem::temp_directory_path() / ("mercer-cgroups-" + std::to_string(::getpid()));
};

TEST_F(Cgroups, TheTightestOfAGroupAndItsAncestorsHoldsInVersion2) {
  put("proc/self/cgroup", "0::/slurm/job_7/step_0");
  put("proc/self/mountinfo",
      "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
      "30 22 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate");
  put("sys/fs/cgroup/slurm/job_7/step_0/memory.max", "max");
  put("sys/fs/cgroup/slurm/job_7/step_0/cpu.max", "max 100000");
  put("sys/fs/cgroup/slurm/job_8/memory.max", "1");
  EXPECT_EQ(read_cgroup_limits(root).memory_bytes, CgroupLimits::none);
  EXPECT_EQ(read_cgroup_limits(root).cores, CgroupLimits::none);

  put("sys/fs/cgroup/slurm/memory.max", "9000");
  put("sys/fs/cgroup/slurm/job_7/memory.max", "5000");
  put("sys/fs/cgroup/slurm/cpu.max", "250000 100000");
  EXPECT_EQ(read_cgroup_limits(root).memory_bytes, 5000);
  EXPECT_EQ(read_cgroup_limits(root).cores, 3);

  put("sys/fs/cgroup/slurm/job_7/step_0/memory.high", "4000");
  put("sys/fs/cgroup/slurm/job_7/step_0/cpu.max", "5000 100000");
  EXPECT_EQ(read_cgroup_limits(root).memory_bytes, 4000);
  EXPECT_EQ(read_cgroup_limits(root).cores, 1);
}

TEST_F(Cgroups, EachControllerHasItsOwnGroupInVersion1) {
  put("proc/self/cgroup", "5:cpuset:/other\n4:memory:/a/b\n3:cpu,cpuacct:/c/d\n0::/");
  put("proc/self/mountinfo",
      "31 30 0:27 / /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory\n"
      "32 30 0:28 / /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n"
      "33 30 0:29 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw");
  put("sys/fs/cgroup/memory/a/b/memory.limit_in_bytes", "9223372036854771712");
  put("sys/fs/cgroup/memory/a/memory.limit_in_bytes", "7000");
  put("sys/fs/cgroup/cpu,cpuacct/c/d/cpu.cfs_quota_us", "-1");
  put("sys/fs/cgroup/cpu,cpuacct/c/d/cpu.cfs_period_us", "100000");
  put("sys/fs/cgroup/cpu,cpuacct/c/cpu.cfs_quota_us", "100000");
  put("sys/fs/cgroup/cpu,cpuacct/c/cpu.cfs_period_us", "50000");
  EXPECT_EQ(read_cgroup_limits(root).memory_bytes, 7000);
  EXPECT_EQ(read_cgroup_limits(root).cores, 2);
}

TEST_F(Cgroups, AContainerSeesItsGroupAtTheMountPoint) {
  put("proc/self/cgroup", R"(4:memory:/machine/web\x2d1)");
  put("proc/self/mountinfo",
      R"(31 30 0:27 /machine/web\134x2d1 /sys/fs/cgroup/memory ro - cgroup cgroup rw,memory)");
  put("sys/fs/cgroup/memory/memory.limit_in_bytes", "6000");
  EXPECT_EQ(read_cgroup_limits(root).memory_bytes, 6000);
}

TEST_F(Cgroups, ASystemWithoutThemHasNoLimits) {
  EXPECT_EQ(read_cgroup_limits(root).memory_bytes, CgroupLimits::none);
  EXPECT_EQ(read_cgroup_limits(root).cores, CgroupLimits::none);
}

TEST(UsableMemory, IsWithinTheLimitsOfTheProcess) {
  const Index half = usable_memory() / 2;
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit before{};
    ASSERT_EQ(getrlimit(resource, &before), 0);
    const rlimit lower{static_cast<rlim_t>(half), before.rlim_max};
    setrlimit(resource, &lower);
    const Index limited = usable_memory();
    setrlimit(resource, &before);
    EXPECT_EQ(limited, half);
  }
}

TEST(WithThreads, ANestedCallThatNamesNoNumberKeepsTheCallersOnEveryThread) {
  for (const int threads : {1, 2}) {
    with_threads(threads, [&] {
      const Index outer = thread_count();
      EXPECT_LE(outer, threads);
      std::atomic<Index> same = 0;
      parallel_for(1000, 1, [&](Index, Index) {
        with_threads(0, [&] { same += thread_count() == outer ? 1 : 0; });
      });
      EXPECT_EQ(same, 1000);
    });
  }
}

}  // namespace
}  // namespace mercer
